// Serves HttpRoutes over HTTP/1.1, on a thread of its own.
#pragma once

#include <absl/status/statusor.h>

#include <memory>
#include <optional>

#include "service/server/address.h"
#include "service/server/auth/tls.h"
#include "service/server/http/http_routes.h"
#include "service/streams/limiter.h"

namespace lockstep {

class HttpServer {
 public:
  static absl::StatusOr<std::unique_ptr<HttpServer>> Start(HttpRoutes routes, Limiter& limiter,
                                                           Address address,
                                                           const std::optional<TlsKeys>& tls);
  // Drops the connections, and waits for the calls in hand.
  ~HttpServer();

  // With the port really used.
  const Address& address() const { return address_; }

 private:
  struct Parts;
  HttpServer() = default;

  std::unique_ptr<Parts> parts_;
  Address address_;
};

}  // namespace lockstep
