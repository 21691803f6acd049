#include "client/cpp/connection.h"

#include <absl/strings/escaping.h>
#include <absl/strings/match.h>
#include <absl/strings/str_split.h>
#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>

#include <format>
#include <random>
#include <thread>
#include <utility>

namespace lockstep {
namespace {

constexpr std::chrono::milliseconds kRetryPause{20};
constexpr std::chrono::milliseconds kConnectWait{200};
constexpr int kFirstBackoffMilliseconds = 100;
constexpr int kLongestBackoffMilliseconds = 1000;
// Pings find a server that vanished without closing its calls.
constexpr int kPingEveryMilliseconds = 20'000;
// Where there is another server to turn to, one that hangs is left sooner.
constexpr int kHastyPingEveryMilliseconds = 2'000;
constexpr int kHastyPatienceMilliseconds = 5'000;

bool UsesTls(const v1::Credentials& credentials) { return credentials.ByteSizeLong() > 0; }

std::shared_ptr<grpc::Channel> OpenChannel(const std::string& address,
                                           const v1::Credentials& credentials, bool hasty) {
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(-1);
  // gRPC would send rows through any http_proxy in the environment, even rows for this machine.
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, kFirstBackoffMilliseconds);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, kLongestBackoffMilliseconds);
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS,
                   hasty ? kHastyPingEveryMilliseconds : kPingEveryMilliseconds);
  if (hasty) {
    arguments.SetInt(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, kHastyPatienceMilliseconds);
    // Despite its name, this is how long a connection may take.
    arguments.SetInt(GRPC_ARG_MIN_RECONNECT_BACKOFF_MS, kHastyPatienceMilliseconds);
  }
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  if (!credentials.server_name().empty())
    arguments.SetSslTargetNameOverride(credentials.server_name());
  return grpc::CreateCustomChannel(
      address,
      UsesTls(credentials)
          ? grpc::SslCredentials({credentials.trusted_certificates(), credentials.client_key(),
                                  credentials.client_certificate()})
          : grpc::InsecureChannelCredentials(),
      arguments);
}

}  // namespace

Connection::Connection(std::string address, ClientOptions options)
    : address(std::move(address)),
      options(std::move(options)),
      // Clients with the same list spread over it.
      turn(std::random_device()()) {
  const std::vector<std::string> addresses = absl::StrSplit(this->address, ',');
  for (const std::string& one : addresses) {
    servers.push_back({OpenChannel(std::string(absl::StripAsciiWhitespace(one)),
                                   this->options.credentials, addresses.size() > 1)});
  }
}

v1::Lockstep::Stub& Connection::stub() const {
  for (size_t tried = 0; servers.size() > 1 && tried < servers.size(); ++tried) {
    size_t used = turn;
    if (Connect()) return *servers[used % servers.size()].stub;
    turn.compare_exchange_strong(used, used + 1);
  }
  return *servers[turn % servers.size()].stub;
}

// gRPC makes headway with a connection only while some thread waits on it.
bool Connection::Connect() const {
  return servers[turn % servers.size()].channel->WaitForConnected(std::chrono::system_clock::now() +
                                                                  kConnectWait);
}

std::unique_ptr<grpc::ClientContext> Connection::NewContext() const {
  auto context = std::make_unique<grpc::ClientContext>();
  // gRPC aborts on a header with control characters. Escaped, the token is merely wrong.
  const std::string token = absl::CEscape(options.credentials.token());
  if (!token.empty()) context->AddMetadata("authorization", "Bearer " + token);
  return context;
}

absl::Status Connection::FromGrpc(const grpc::Status& status) const {
  const auto code = static_cast<absl::StatusCode>(status.error_code());
  if (status.ok()) has_answered = true;
  // gRPC cancels the calls that reach a server while it stops.
  if (code == absl::StatusCode::kCancelled)
    return FromGrpc({grpc::StatusCode::UNAVAILABLE, "it has cancelled the call"});
  if (code != absl::StatusCode::kUnavailable) return {code, status.error_message()};
  // A worker may be up, and cut off from the rest of its cluster.
  ++turn;
  const std::string& message = status.error_message();
  const bool hung_up =
      !has_answered && !absl::StrContains(message, "refused") &&
      (absl::StrContains(message, "connect") || absl::StrContains(message, "Socket"));
  return {code,
          std::format("lockstepd at {} is unavailable: {}{}", address, message,
                      hung_up ? " (do the credentials, or their absence, fit that server?)" : "")};
}

bool Outage::Outlast(const Connection& connection, const absl::Status& error) {
  if (!absl::IsUnavailable(error)) return false;
  if (!connection.has_answered) return ++failures_ < connection.servers.size();
  const auto now = std::chrono::steady_clock::now();
  if (now - began_.value_or(now) >= connection.options.reconnect_for) return false;
  if (!began_) {
    began_ = now;
    if (connection.options.on_outage) connection.options.on_outage(error);
  }
  std::this_thread::sleep_for(kRetryPause);
  connection.Connect();
  return true;
}

}  // namespace lockstep
