#include "service/server/auth/tls.h"

#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include <memory>
#include <stdexcept>

#include "service/base/file.h"
#include "service/base/invalid.h"
#include "service/base/new_file.h"

namespace lockstep {
namespace {

constexpr char kOtherNames[] = "DNS:lockstep,DNS:localhost,IP:127.0.0.1,IP:::1";
// Clients trust the very certificate, so it has no reason to expire.
constexpr int kLifeDays = 36'500;

template <typename T, auto Free>
using Owned = std::unique_ptr<T, std::integral_constant<decltype(Free), Free>>;
using Key = Owned<EVP_PKEY, EVP_PKEY_free>;
using Certificate = Owned<X509, X509_free>;
using Buffer = Owned<BIO, BIO_free>;

void Require(bool succeeded) {
  if (!succeeded) throw std::runtime_error("OpenSSL cannot generate a certificate");
}

Certificate SignFor(EVP_PKEY* key) {
  Certificate owned(X509_new());
  X509* certificate = owned.get();
  X509_NAME* name = X509_get_subject_name(certificate);
  const Owned<BIGNUM, BN_free> serial(BN_new());
  Require(X509_set_version(certificate, X509_VERSION_3) == 1 &&
          BN_rand(serial.get(), 127, BN_RAND_TOP_ONE, BN_RAND_BOTTOM_ANY) == 1 &&
          BN_to_ASN1_INTEGER(serial.get(), X509_get_serialNumber(certificate)) != nullptr &&
          X509_time_adj_ex(X509_getm_notBefore(certificate), -1, 0, nullptr) != nullptr &&
          X509_time_adj_ex(X509_getm_notAfter(certificate), kLifeDays, 0, nullptr) != nullptr &&
          X509_NAME_add_entry_by_txt(name, "CN", MBSTRING_ASC,
                                     reinterpret_cast<const unsigned char*>(kGeneratedName), -1, -1,
                                     0) == 1 &&
          X509_set_issuer_name(certificate, name) == 1 && X509_set_pubkey(certificate, key) == 1);
  for (const auto& [id, value] : {std::pair<int, const char*>(NID_subject_alt_name, kOtherNames),
                                  {NID_basic_constraints, "critical,CA:FALSE"},
                                  {NID_ext_key_usage, "serverAuth"}}) {
    const Owned<X509_EXTENSION, X509_EXTENSION_free> extension(
        X509V3_EXT_conf_nid(nullptr, nullptr, id, value));
    Require(extension != nullptr && X509_add_ext(certificate, extension.get(), -1) == 1);
  }
  Require(X509_sign(certificate, key, EVP_sha256()) > 0);
  return owned;
}

std::string TextOf(const Buffer& pem) {
  char* data = nullptr;
  const size_t size = BIO_get_mem_data(pem.get(), &data);
  return {data, size};
}

Buffer Reading(const std::string& pem) {
  return Buffer(BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())));
}

Certificate FirstCertificate(const std::string& pem) {
  return Certificate(PEM_read_bio_X509(Reading(pem).get(), nullptr, nullptr, nullptr));
}

absl::StatusOr<std::string> ReadCertificates(const std::string& path) {
  absl::StatusOr<std::string> pem = ReadWholeFile(path);
  if (pem.ok() && !FirstCertificate(*pem)) return Invalid("{} holds no PEM certificate", path);
  return pem;
}

absl::StatusOr<TlsKeys> ReadPair(const std::string& certificate_path, const std::string& key_path) {
  const absl::StatusOr<std::string> certificate = ReadCertificates(certificate_path);
  if (!certificate.ok()) return certificate.status();
  const absl::StatusOr<std::string> key_pem = ReadWholeFile(key_path);
  if (!key_pem.ok()) return key_pem.status();
  std::string no_password;
  const Key key(
      PEM_read_bio_PrivateKey(Reading(*key_pem).get(), nullptr, nullptr, no_password.data()));
  if (!key || X509_check_private_key(FirstCertificate(*certificate).get(), key.get()) != 1) {
    return Invalid("{} does not hold the unencrypted key of {}", key_path, certificate_path);
  }
  return TlsKeys{*certificate, *key_pem};
}

absl::StatusOr<TlsKeys> ReadGenerated(const std::filesystem::path& keys) {
  const std::filesystem::path certificate = keys / kCertificateFile;
  const std::filesystem::path key = keys / kKeyFile;
  if (!std::filesystem::exists(certificate)) {
    const TlsKeys generated = GenerateTlsKeys();
    absl::Status status = WriteWholeFile(key, generated.key);
    if (status.ok()) status = WriteWholeFile(certificate, generated.certificate);
    if (!status.ok()) return status;
  }
  absl::StatusOr<TlsKeys> tls = ReadPair(certificate, key);
  if (!tls.ok()) return tls;
  tls->trust.set_trusted_certificates(tls->certificate);
  tls->trust.set_server_name(kGeneratedName);
  return tls;
}

}  // namespace

TlsKeys GenerateTlsKeys() {
  const Key key(EVP_EC_gen("P-256"));
  const Buffer key_pem(BIO_new(BIO_s_mem()));
  const Buffer certificate_pem(BIO_new(BIO_s_mem()));
  Require(key != nullptr &&
          PEM_write_bio_PrivateKey(key_pem.get(), key.get(), nullptr, nullptr, 0, nullptr,
                                   nullptr) == 1 &&
          PEM_write_bio_X509(certificate_pem.get(), SignFor(key.get()).get()) == 1);
  return {TextOf(certificate_pem), TextOf(key_pem)};
}

absl::StatusOr<TlsKeys> LoadTlsKeys(const v1::SecuritySettings& settings,
                                    const std::filesystem::path& keys) {
  if (settings.tls_cert().empty() != settings.tls_key().empty()) {
    return Invalid("--tls-cert and --tls-key go together");
  }
  std::filesystem::create_directory(keys);
  absl::StatusOr<TlsKeys> tls = settings.tls_cert().empty()
                                    ? ReadGenerated(keys)
                                    : ReadPair(settings.tls_cert(), settings.tls_key());
  if (!tls.ok() || settings.client_ca().empty()) return tls;
  const absl::StatusOr<std::string> authorities = ReadCertificates(settings.client_ca());
  if (!authorities.ok()) return authorities.status();
  tls->client_authorities = *authorities;
  return tls;
}

}  // namespace lockstep
