#include "service/server/grpc/grpc_server.h"

#include <absl/synchronization/mutex.h>
#include <grpc/support/log.h>
#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/impl/codegen/server_callback_handlers.h>
#include <grpcpp/impl/service_type.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>
#include <spdlog/spdlog.h>

#include <chrono>
#include <deque>
#include <utility>

#include "service/base/quoting.h"

namespace lockstep {
namespace {

// Clients that have stopped reading are cut off after this.
constexpr std::chrono::seconds kShutdownGrace{2};
// Pings find the peers that vanished without closing their calls.
constexpr int kPingEveryMilliseconds = 60'000;
constexpr int kFastestPingMilliseconds = 1'000;

void LogForGrpc(gpr_log_func_args* line) {
  spdlog::log(line->severity == GPR_LOG_SEVERITY_ERROR ? spdlog::level::err : spdlog::level::info,
              "gRPC: {}", Printable(line->message));
}

// Registers the methods as generated code does, but all through one Starter, so that none can miss
// the check of its token.
class Service final : public grpc::Service {
 public:
  Service(const GrpcServer::Starter& start, const Address& address) {
    using grpc::internal::RpcServiceMethod;
    for (int i = 0; i < LockstepService().method_count(); ++i) {
      const Method& method = *LockstepService().method(i);
      paths_.push_back(PathOf(method));
      AddMethod(
          new RpcServiceMethod(paths_.back().c_str(), RpcServiceMethod::BIDI_STREAMING, nullptr));
      MarkMethodRawCallback(
          i, new grpc::internal::CallbackBidiHandler<grpc::ByteBuffer, grpc::ByteBuffer>(
                 [start, &method, &address](grpc::CallbackServerContext* context) {
                   return start(method, *context, address);
                 }));
    }
  }

 private:
  std::deque<std::string> paths_;
};

class WithoutReflection final : public grpc::ServerBuilderOption {
  void UpdateArguments(grpc::ChannelArguments* /*arguments*/) override {}
  void UpdatePlugins(std::vector<std::unique_ptr<grpc::ServerBuilderPlugin>>* plugins) override {
    std::erase_if(*plugins,
                  [](const auto& plugin) { return plugin->name() == "proto_server_reflection"; });
  }
};

std::shared_ptr<grpc::ServerCredentials> CredentialsFor(const std::optional<TlsKeys>& tls) {
  if (!tls) return grpc::InsecureServerCredentials();
  grpc::SslServerCredentialsOptions options(
      tls->client_authorities.empty() ? GRPC_SSL_DONT_REQUEST_CLIENT_CERTIFICATE
                                      : GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY);
  options.pem_root_certs = tls->client_authorities;
  options.pem_key_cert_pairs = {{tls->key, tls->certificate}};
  return grpc::SslServerCredentials(options);
}

}  // namespace

struct GrpcServer::Parts {
  Api& api;
  Service service;
  std::unique_ptr<grpc::Server> grpc;
};

GrpcServer::GrpcServer(Api& api, const Starter& start)
    : parts_(new Parts{api, Service(start, address_)}) {}

absl::StatusOr<std::unique_ptr<GrpcServer>> GrpcServer::Start(Api& api, const Options& options) {
  gpr_set_log_function(LogForGrpc);
  // Debian builds Abseil for debugging, so it would keep a graph of all of gRPC's mutexes.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
  grpc::EnableDefaultHealthCheckService(true);
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();

  std::unique_ptr<GrpcServer> server(new GrpcServer(api, options.start));
  Parts& parts = *server->parts_;
  Address& address = server->address_ = options.address;
  int port = 0;
  grpc::ServerBuilder builder;
  builder.AddListeningPort(address.Text(), CredentialsFor(options.tls), &port);
  // Otherwise a second server would silently share the port.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, kPingEveryMilliseconds);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS,
                             kFastestPingMilliseconds);
  builder.SetMaxReceiveMessageSize(static_cast<int>(api.limiter().max_request_bytes()));
  if (!options.has_reflection) builder.SetOption(std::make_unique<WithoutReflection>());
  builder.RegisterService(&parts.service);
  parts.grpc = builder.BuildAndStart();
  if (!parts.grpc) return CannotListen(address);
  parts.grpc->GetHealthCheckService()->SetServingStatus(LockstepService().full_name(), true);
  address.port = port;

  return server;
}

std::shared_ptr<grpc::Channel> GrpcServer::InProcessChannel() const {
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(-1);
  return parts_->grpc->InProcessChannel(arguments);
}

GrpcServer::~GrpcServer() {
  if (!parts_->grpc) return;
  parts_->grpc->GetHealthCheckService()->Shutdown();
  parts_->api.registry().AnnounceShutdown();
  parts_->grpc->Shutdown(std::chrono::system_clock::now() + kShutdownGrace);
}

}  // namespace lockstep
