// How a command reaches the server.
#pragma once

#include <absl/status/statusor.h>

#include <string>
#include <vector>

#include "client/cpp/client.h"
#include "service/options/flag.h"

namespace lockstep::cli {

struct ConnectionOptions {
  std::string server;
  std::string credentials;
  std::string ca;
  std::string cert;
  std::string key;
  ClientOptions client;
};

std::vector<Flag> ConnectionFlags(ConnectionOptions& options);

// Reads the files that the flags and the environment name.
absl::StatusOr<Client> Connect(const ConnectionOptions& options);

}  // namespace lockstep::cli
