#include "service/server/server.h"

#include <absl/strings/numbers.h>
#include <fmt/core.h>
#include <grpc/support/log.h>
#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>
#include <spdlog/spdlog.h>

#include <chrono>
#include <utility>

#include "service/monitor/refusal.h"
#include "service/server/service.h"

namespace lockstep {
namespace {

// Holds the largest batch with its channel names, or the largest config.
constexpr int kMaxRequestBytes = 64 << 20;
// Clients that have stopped reading are cut off after this.
constexpr std::chrono::seconds kShutdownGrace{2};

void LogForGrpc(gpr_log_func_args* line) {
  spdlog::log(line->severity == GPR_LOG_SEVERITY_ERROR ? spdlog::level::err : spdlog::level::info,
              "gRPC: {}", absl::Utf8SafeCEscape(line->message));
}

// gRPC would take a missing port as 443, and wrap one that is too large.
absl::StatusOr<std::string> HostOf(const std::string& listen) {
  const size_t colon = listen.rfind(':');
  uint32_t port = 0;
  if (colon == 0 || colon == std::string::npos ||
      !absl::SimpleAtoi(listen.substr(colon + 1), &port) || port > UINT16_MAX) {
    return Invalid("cannot listen on {}: expected HOST:PORT, such as 127.0.0.1:7557",
                   Quoted(listen));
  }
  return listen.substr(0, colon);
}

}  // namespace

struct Server::Parts {
  Workers workers;
  Registry registry{workers};
  Service service{registry, workers};
  std::unique_ptr<grpc::Server> grpc;
};

Server::Server() : parts_(std::make_unique<Parts>()) {}

absl::StatusOr<std::unique_ptr<Server>> Server::Start(const std::string& listen) {
  const auto host = HostOf(listen);
  if (!host.ok()) return host.status();
  gpr_set_log_function(LogForGrpc);
  grpc::EnableDefaultHealthCheckService(true);
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();

  std::unique_ptr<Server> server(new Server);
  Parts& parts = *server->parts_;
  int port = 0;
  grpc::ServerBuilder builder;
  builder.AddListeningPort(listen, grpc::InsecureServerCredentials(), &port);
  // Otherwise a second server would silently share the port.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  builder.SetMaxReceiveMessageSize(kMaxRequestBytes);
  builder.RegisterService(&parts.service);
  parts.grpc = builder.BuildAndStart();
  if (!parts.grpc) {
    return absl::UnavailableError(
        fmt::format("cannot listen on {}: the port is in use, or the address is not this machine's",
                    Quoted(listen)));
  }
  parts.grpc->GetHealthCheckService()->SetServingStatus(v1::Lockstep::service_full_name(), true);
  server->address_ = fmt::format("{}:{}", *host, port);
  return server;
}

Server::~Server() {
  if (parts_->grpc) {
    parts_->grpc->GetHealthCheckService()->Shutdown();
    parts_->registry.AnnounceShutdown();
    parts_->grpc->Shutdown(std::chrono::system_clock::now() + kShutdownGrace);
  }
  parts_->workers.Join();
}

}  // namespace lockstep
