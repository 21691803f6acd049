// Puts the server together from its settings.
#pragma once

#include <absl/status/statusor.h>

#include <memory>
#include <string>
#include <thread>
#include <vector>

#include "lockstep/v1/server.pb.h"
#include "service/sources/declaration.h"

namespace lockstep {

class Access;
class Api;
class Cluster;
class GrpcServer;
class HttpServer;
class Targets;

struct ServerOptions {
  v1::ServerSettings settings;
  v1::SecuritySettings security;
  v1::Limits limits;
  v1::ClusterSettings cluster;
  std::vector<Declaration> streams;
  std::vector<v1::NotifyTarget> targets;
};

class Server {
 public:
  // Finds what it can of what would stop Start, without a change to any file or port.
  static absl::Status Check(const ServerOptions& options);
  static absl::StatusOr<std::unique_ptr<Server>> Start(const ServerOptions& options);
  // Ends open calls with UNAVAILABLE, and stores the work in hand.
  ~Server();

  // Takes the streams, sources and targets of these options, or fails and changes nothing.
  absl::Status Reload(const ServerOptions& options);

  // For gRPC: HOST:PORT, with the port really used.
  std::string address() const;

 private:
  struct Plan;

  Server();

  static absl::StatusOr<Plan> CheckedPlan(const ServerOptions& options);
  absl::Status OpenApi(const ServerOptions& options, Plan& plan);
  absl::StatusOr<std::unique_ptr<Access>> OpenAccess(const ServerOptions& options, Plan& plan);
  absl::Status FindIdentity(const ServerOptions& options);
  void DeclareStreams(const ServerOptions& options);
  absl::Status Listen(const ServerOptions& options, const Plan& plan);

  std::unique_ptr<Plan> plan_;
  ServerOptions started_with_;
  // Tells this server, or its cluster, from any other that an MQTT broker may know.
  std::string identity_;
  std::unique_ptr<Cluster> cluster_;  // null for a single server
  std::unique_ptr<Api> api_;
  std::unique_ptr<Targets> targets_;
  std::vector<std::jthread> sources_;
  std::unique_ptr<HttpServer> http_;
  std::unique_ptr<GrpcServer> grpc_;
};

}  // namespace lockstep
