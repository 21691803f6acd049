// Puts the server together from its settings.
#pragma once

#include <absl/status/statusor.h>

#include <memory>
#include <string>

#include "lockstep/v1/server.pb.h"

namespace lockstep {

class Api;
class GrpcServer;
class HttpServer;

struct ServerOptions {
  v1::ServerSettings settings;
  v1::SecuritySettings security;
  v1::Limits limits;
};

class Server {
 public:
  static absl::StatusOr<std::unique_ptr<Server>> Start(const ServerOptions& options);
  // Ends open calls with UNAVAILABLE, and stores the work in hand.
  ~Server();

  // For gRPC: HOST:PORT, with the port really used.
  std::string address() const;

 private:
  Server();

  std::unique_ptr<Api> api_;
  std::unique_ptr<HttpServer> http_;
  std::unique_ptr<GrpcServer> grpc_;
};

}  // namespace lockstep
