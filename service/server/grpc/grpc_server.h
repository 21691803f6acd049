// Serves the Lockstep service, health checks and reflection over gRPC.
#pragma once

#include <absl/status/statusor.h>

#include <functional>
#include <memory>
#include <optional>

#include "service/server/address.h"
#include "service/server/auth/tls.h"
#include "service/server/grpc/calls.h"

namespace grpc {
class Channel;
}

namespace lockstep {

class GrpcServer {
 public:
  // Every call begins here, so it must check who is calling.
  using Starter =
      std::function<Reactor*(const Method&, grpc::CallbackServerContext&, const Address& server)>;

  struct Options {
    Address address;
    std::optional<TlsKeys> tls;
    Starter start;
    // Reflection cannot check a token, and holds a thread for each caller.
    bool has_reflection;
  };

  static absl::StatusOr<std::unique_ptr<GrpcServer>> Start(Api& api, const Options& options);
  // Ends open calls with UNAVAILABLE.
  ~GrpcServer();

  // With the port really used.
  const Address& address() const { return address_; }
  std::shared_ptr<grpc::Channel> InProcessChannel() const;

 private:
  struct Parts;
  GrpcServer(Api& api, const Starter& start);

  Address address_;
  std::unique_ptr<Parts> parts_;
};

}  // namespace lockstep
