#include "service/store/jetstream/connect.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <chrono>
#include <list>
#include <mutex>
#include <regex>
#include <string>
#include <thread>
#include <vector>

#include "service/base/errors.h"
#include "service/base/file.h"
#include "service/base/invalid.h"
#include "service/base/quoting.h"

namespace lockstep::jetstream {
namespace {

constexpr std::chrono::seconds kWaitForBrokers{20};
constexpr std::chrono::milliseconds kReconnectPause{100};
// A broker that hangs is left after about three seconds.
constexpr int64_t kPingEveryMilliseconds = 1000;
constexpr int kMissedPings = 2;
constexpr int64_t kPatienceMilliseconds = 2000;
constexpr size_t kMostUrlBytes = 4096;

// A URL may hold a password, so no error shows it.
absl::StatusOr<std::vector<std::string>> UrlsIn(const std::string& list) {
  const std::regex form(R"(((nats|tls)://)?([^@/\s]+@)?([\w.-]+|\[[\da-fA-F:]+\])(:\d{1,5})?)");
  std::vector<std::string> urls = absl::StrSplit(list, ',');
  for (std::string& url : urls) {
    absl::StripAsciiWhitespace(&url);
    if (url.size() > kMostUrlBytes || !std::regex_match(url, form))
      return Invalid(
          "--nats takes URLs such as nats://HOST:4222 or tls://HOST:4222, with commas between "
          "them");
  }
  return urls;
}

// libnats asks at each connection, so a rotated token is picked up.
const char* CurrentToken(void* path) {
  thread_local std::string token;
  token = ReadWholeFile(static_cast<const char*>(path)).value_or("");
  absl::StripAsciiWhitespace(&token);
  return token.c_str();
}

// A copy that outlives every connection, whose threads end in their own time.
char* Lasting(const std::string& text) {
  static auto& texts = *new std::list<std::string>;
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  return texts.emplace_back(text).data();
}

absl::Status SetLogin(natsOptions* options, const v1::ClusterSettings& settings) {
  if (const std::string& path = settings.nats_credentials(); !path.empty()) {
    if (const absl::Status read = ReadWholeFile(path).status(); !read.ok())
      return ErrorAt("--nats-credentials", read);
    natsOptions_SetUserCredentialsFromFiles(options, path.c_str(), nullptr);
  }
  if (settings.nats_secret_file().empty()) {
    return settings.nats_user().empty() ? absl::OkStatus()
                                        : Invalid("--nats-user needs --nats-secret-file");
  }
  absl::StatusOr<std::string> secret = ReadWholeFile(settings.nats_secret_file());
  if (!secret.ok()) return ErrorAt("--nats-secret-file", secret.status());
  absl::StripAsciiWhitespace(&*secret);
  settings.nats_user().empty()
      ? natsOptions_SetTokenHandler(options, CurrentToken, Lasting(settings.nats_secret_file()))
      : natsOptions_SetUserInfo(options, settings.nats_user().c_str(), secret->c_str());
  return absl::OkStatus();
}

absl::Status SetTls(natsOptions* options, const v1::ClusterSettings& settings, bool by_url) {
  const std::string& authorities = settings.nats_ca();
  const std::string& certificate = settings.nats_cert();
  if (certificate.empty() != settings.nats_key().empty())
    return Invalid("--nats-cert and --nats-key go together");
  if (by_url || !authorities.empty() || !certificate.empty()) natsOptions_SetSecure(options, true);
  if (!authorities.empty() &&
      natsOptions_LoadCATrustedCertificates(options, authorities.c_str()) != NATS_OK) {
    return Invalid("--nats-ca: {} holds no PEM certificate that can be read", authorities);
  }
  if (!certificate.empty() &&
      natsOptions_LoadCertificatesChain(options, certificate.c_str(),
                                        settings.nats_key().c_str()) != NATS_OK) {
    return Invalid("--nats-cert: {} and {} are not a PEM certificate and its key", certificate,
                   settings.nats_key());
  }
  return absl::OkStatus();
}

void SetReconnection(natsOptions* options) {
  natsOptions_SetMaxReconnect(options, -1);
  natsOptions_SetReconnectWait(options, kReconnectPause.count());
  natsOptions_SetReconnectJitter(options, kReconnectPause.count(), kReconnectPause.count());
  natsOptions_SetTimeout(options, kPatienceMilliseconds);
  natsOptions_SetWriteDeadline(options, kPatienceMilliseconds);
  natsOptions_SetPingInterval(options, kPingEveryMilliseconds);
  natsOptions_SetMaxPingsOut(options, kMissedPings);
  natsOptions_SetFailRequestsOnDisconnect(options, true);
  natsOptions_SetDisconnectedCB(
      options,
      [](natsConnection* connection, void*) {
        if (!natsConnection_IsClosed(connection)) spdlog::warn("NATS: disconnected");
      },
      nullptr);
  natsOptions_SetReconnectedCB(
      options, [](natsConnection*, void*) { spdlog::info("NATS: reconnected"); }, nullptr);
  natsOptions_SetErrorHandler(
      options,
      [](natsConnection* connection, natsSubscription*, natsStatus error, void*) {
        const char* text = nullptr;
        natsConnection_GetLastError(connection, &text);
        spdlog::warn("NATS: {}: {}", natsStatus_GetText(error),
                     Quoted(text != nullptr ? text : ""));
      },
      nullptr);
}

}  // namespace

std::string LastError() {
  const char* text = nats_GetLastError(nullptr);
  return std::regex_replace(text != nullptr ? text : "", std::regex(R"(^\(\w+\.c:\d+\): )"), "");
}

absl::StatusOr<NatsOptions> OptionsFor(const v1::ClusterSettings& settings) {
  const absl::StatusOr<std::vector<std::string>> urls = UrlsIn(settings.nats());
  if (!urls.ok()) return urls.status();
  natsOptions* options = nullptr;
  if (natsOptions_Create(&options) != NATS_OK) return absl::InternalError("libnats cannot start");
  NatsOptions owned(options);
  std::vector<const char*> servers(urls->size());
  std::ranges::transform(*urls, servers.begin(),
                         [](const std::string& url) { return url.c_str(); });
  natsOptions_SetServers(options, servers.data(), static_cast<int>(servers.size()));
  natsOptions_SetName(options, "lockstepd");
  SetReconnection(options);
  absl::Status status = SetLogin(options, settings);
  status.Update(SetTls(options, settings, std::ranges::any_of(*urls, [](const std::string& url) {
                         return url.starts_with("tls://");
                       })));
  if (!status.ok()) return status;
  return owned;
}

absl::StatusOr<NatsConnection> OpenConnection(const v1::ClusterSettings& settings) {
  const absl::StatusOr<NatsOptions> options = OptionsFor(settings);
  if (!options.ok()) return options.status();
  const auto deadline = std::chrono::steady_clock::now() + kWaitForBrokers;
  for (bool first = true;; first = false) {
    natsConnection* connection = nullptr;
    const natsStatus status = natsConnection_Connect(&connection, options->get());
    if (status == NATS_OK) return NatsConnection(connection);
    const bool absent = status == NATS_NO_SERVER || status == NATS_TIMEOUT;
    if (!absent || std::chrono::steady_clock::now() >= deadline) {
      const std::string cause = absent ? "" : LastError();
      return absl::UnavailableError("cannot connect to the brokers of --nats: " +
                                    (cause.empty() ? natsStatus_GetText(status) : cause));
    }
    if (first) spdlog::info("waiting for a broker of --nats to answer");
    std::this_thread::sleep_for(kReconnectPause);
  }
}

}  // namespace lockstep::jetstream
