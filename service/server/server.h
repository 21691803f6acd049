// Puts the server together from its settings.
#pragma once

#include <absl/status/statusor.h>

#include <memory>
#include <string>
#include <vector>

#include "lockstep/v1/server.pb.h"
#include "lockstep/v1/service.pb.h"

namespace lockstep {

class Api;
class GrpcServer;
class HttpServer;
class Notifier;

struct ServerOptions {
  v1::ServerSettings settings;
  v1::SecuritySettings security;
  v1::Limits limits;
  std::vector<v1::CreateStreamRequest> streams;
  std::vector<v1::NotifyTarget> targets;
};

class Server {
 public:
  // Finds what it can of what would stop Start, without a change to any file or port.
  static absl::Status Check(const ServerOptions& options);
  static absl::StatusOr<std::unique_ptr<Server>> Start(const ServerOptions& options);
  // Ends open calls with UNAVAILABLE, and stores the work in hand.
  ~Server();

  // For gRPC: HOST:PORT, with the port really used.
  std::string address() const;

 private:
  Server();

  std::unique_ptr<Api> api_;
  std::vector<std::shared_ptr<Notifier>> notifiers_;
  std::unique_ptr<HttpServer> http_;
  std::unique_ptr<GrpcServer> grpc_;
};

}  // namespace lockstep
