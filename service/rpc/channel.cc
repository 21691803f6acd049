#include "service/rpc/channel.h"

#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>

#include <regex>

namespace lockstep {
namespace {

// A server on loopback has tokens without TLS.
bool UsesTls(const std::string& address, v1::Credentials credentials) {
  if (std::regex_match(address, std::regex(R"((localhost|127(\.\d+){3}|\[::1\]):\d+)")))
    credentials.clear_token();
  return credentials.ByteSizeLong() > 0;
}

}  // namespace

std::shared_ptr<grpc::Channel> OpenChannel(const std::string& address,
                                           const v1::Credentials& credentials,
                                           const ChannelTiming& timing) {
  grpc::ChannelArguments arguments;
  const auto set_duration = [&](const char* name, std::chrono::milliseconds duration) {
    arguments.SetInt(name, static_cast<int>(duration.count()));
  };
  arguments.SetMaxReceiveMessageSize(-1);
  // gRPC would send rows through any http_proxy in the environment, even rows for this machine.
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  set_duration(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, timing.first_backoff);
  set_duration(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, timing.longest_backoff);
  set_duration(GRPC_ARG_KEEPALIVE_TIME_MS, timing.ping_every);
  if (timing.timeout) {
    set_duration(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, *timing.timeout);
    // Despite its name, this is how long a connection may take.
    set_duration(GRPC_ARG_MIN_RECONNECT_BACKOFF_MS, *timing.timeout);
  }
  if (!credentials.server_name().empty())
    arguments.SetSslTargetNameOverride(credentials.server_name());
  return grpc::CreateCustomChannel(
      address,
      UsesTls(address, credentials)
          ? grpc::SslCredentials({credentials.trusted_certificates(), credentials.client_key(),
                                  credentials.client_certificate()})
          : grpc::InsecureChannelCredentials(),
      arguments);
}

}  // namespace lockstep
