// Which user of this machine is at the other end of a connection.
#pragma once

#include <absl/status/statusor.h>
#include <sys/types.h>

#include "service/server/address.h"

namespace lockstep {

// A TCP connection's two ends, as IP addresses.
struct Endpoints {
  Address client;
  Address server;
};

// Asks the kernel who owns the client's socket. Fails if the client has closed it.
absl::StatusOr<uid_t> LocalUserOf(const Endpoints& ends);

}  // namespace lockstep
