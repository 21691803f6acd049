// Puts the server together from its settings.
#pragma once

#include <absl/status/statusor.h>

#include <memory>
#include <string>
#include <vector>

#include "lockstep/v1/server.pb.h"
#include "lockstep/v1/service.pb.h"

namespace lockstep {

class Access;
class Api;
class Cluster;
class GrpcServer;
class HttpServer;
class Notifier;

struct ServerOptions {
  v1::ServerSettings settings;
  v1::SecuritySettings security;
  v1::Limits limits;
  v1::ClusterSettings cluster;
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
  struct Plan;

  Server();

  static absl::StatusOr<Plan> CheckedPlan(const ServerOptions& options);
  absl::Status OpenApi(const ServerOptions& options, Plan& plan);
  absl::StatusOr<std::unique_ptr<Access>> OpenAccess(const ServerOptions& options, Plan& plan);
  absl::Status StartNotifiers(const ServerOptions& options, const Plan& plan);
  absl::Status Listen(const ServerOptions& options, const Plan& plan);

  std::unique_ptr<Cluster> cluster_;  // null for a single server
  std::unique_ptr<Api> api_;
  std::vector<std::shared_ptr<Notifier>> notifiers_;
  std::unique_ptr<HttpServer> http_;
  std::unique_ptr<GrpcServer> grpc_;
};

}  // namespace lockstep
