// The gRPC server: the Lockstep service, health checks and reflection.
#pragma once

#include <absl/status/statusor.h>

#include <memory>
#include <string>

namespace lockstep {

class Server {
 public:
  // Listens on HOST:PORT. Port 0 picks a free one.
  static absl::StatusOr<std::unique_ptr<Server>> Start(const std::string& listen);
  // Ends open calls with UNAVAILABLE, and waits for the work in hand.
  ~Server();

  // HOST:PORT, with the port really used.
  const std::string& address() const { return address_; }

 private:
  struct Parts;
  Server();

  std::unique_ptr<Parts> parts_;
  std::string address_;
};

}  // namespace lockstep
