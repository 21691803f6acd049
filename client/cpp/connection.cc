#include "client/cpp/connection.h"

#include <absl/strings/match.h>
#include <absl/strings/str_split.h>

#include <format>
#include <random>
#include <thread>
#include <utility>

#include "service/base/quoting.h"
#include "service/base/time.h"
#include "service/rpc/channel.h"
#include "service/rpc/status.h"

namespace lockstep {
namespace {

constexpr std::chrono::milliseconds kRetryPause{20};
constexpr std::chrono::milliseconds kConnectWait{200};
constexpr ChannelTiming kOneServer{
    .first_backoff = 100ms, .longest_backoff = 1s, .ping_every = 20s};
// Where there is another server to turn to, one that hangs is left sooner.
constexpr ChannelTiming kSeveralServers{
    .first_backoff = 100ms, .longest_backoff = 1s, .ping_every = 2s, .timeout = 5s};

}  // namespace

Connection::Connection(std::string address, ClientOptions options)
    : address(std::move(address)),
      options(std::move(options)),
      // Clients with the same list spread over it.
      turn(std::random_device()()) {
  const std::vector<std::string> addresses = absl::StrSplit(this->address, ',');
  for (const std::string& one : addresses) {
    servers.push_back(
        {OpenChannel(std::string(absl::StripAsciiWhitespace(one)), this->options.credentials,
                     addresses.size() > 1 ? kSeveralServers : kOneServer)});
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
  const std::string token = AsciiEscaped(options.credentials.token());
  if (!token.empty()) context->AddMetadata("authorization", "Bearer " + token);
  return context;
}

absl::Status Connection::StatusOf(const grpc::Status& status) const {
  absl::Status converted = FromGrpc(status);
  if (status.ok()) has_answered = true;
  // gRPC cancels the calls that reach a server while it stops.
  if (absl::IsCancelled(converted))
    return StatusOf({grpc::StatusCode::UNAVAILABLE, "it has cancelled the call"});
  if (!absl::IsUnavailable(converted)) return converted;
  // A worker may be up, and cut off from the rest of its cluster.
  ++turn;
  const std::string& message = status.error_message();
  const bool hung_up =
      !has_answered && !absl::StrContains(message, "refused") &&
      (absl::StrContains(message, "connect") || absl::StrContains(message, "Socket"));
  return absl::UnavailableError(
      std::format("lockstepd at {} is unavailable: {}{}", address, message,
                  hung_up ? " (do the credentials, or their absence, fit that server?)" : ""));
}

bool Outage::ShouldRetry(const Connection& connection, const absl::Status& error) {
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
