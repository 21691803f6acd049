// Serves the Lockstep service, health checks and reflection over gRPC.
#pragma once

#include <absl/status/statusor.h>

#include <memory>
#include <optional>

#include "service/server/address.h"
#include "service/server/tls.h"

namespace lockstep {

class Api;

class GrpcServer {
 public:
  static absl::StatusOr<std::unique_ptr<GrpcServer>> Start(Api& api, Address address,
                                                           const std::optional<TlsKeys>& tls);
  // Ends open calls with UNAVAILABLE.
  ~GrpcServer();

  // With the port really used.
  const Address& address() const { return address_; }

 private:
  struct Parts;
  explicit GrpcServer(Api& api);

  std::unique_ptr<Parts> parts_;
  Address address_;
};

}  // namespace lockstep
