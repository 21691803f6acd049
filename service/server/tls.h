// The server's certificate, and whose it accepts.
#pragma once

#include <absl/status/statusor.h>

#include <filesystem>
#include <string>

#include "lockstep/v1/access.pb.h"
#include "lockstep/v1/server.pb.h"

namespace lockstep {

// As PEM.
struct TlsKeys {
  std::string certificate;
  std::string key;
  // If not empty, clients need certificates.
  std::string client_authorities;
  // How a client knows this server.
  v1::Credentials trust;
};

// Reads the operator's files, or those in the folder of keys, which are generated on first use.
absl::StatusOr<TlsKeys> LoadTlsKeys(const v1::SecuritySettings& settings,
                                    const std::filesystem::path& keys);

}  // namespace lockstep
