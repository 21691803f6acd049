// The server's certificate, and whose it accepts.
#pragma once

#include <absl/status/statusor.h>

#include <filesystem>
#include <string>

#include "lockstep/v1/access.pb.h"
#include "lockstep/v1/server.pb.h"

namespace lockstep {

// In the data directory, and in that folder.
inline constexpr char kKeysFolder[] = "keys";
inline constexpr char kCertificateFile[] = "certificate.pem";
inline constexpr char kKeyFile[] = "key.pem";
// Clients are handed a generated certificate itself and expect this name, whatever address they
// dial.
inline constexpr char kGeneratedName[] = "lockstep";

// As PEM.
struct TlsKeys {
  std::string certificate;
  std::string key;
  // If not empty, clients need certificates.
  std::string client_authorities;
  // How a client knows this server.
  v1::Credentials trust;
};

TlsKeys GenerateTlsKeys();

// Reads the operator's files, or those in the folder of keys, which are generated on first use.
absl::StatusOr<TlsKeys> LoadTlsKeys(const v1::SecuritySettings& settings,
                                    const std::filesystem::path& keys);

}  // namespace lockstep
