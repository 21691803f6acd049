// What the client's calls share. It is not part of the client's interface.
#pragma once

#include <grpcpp/channel.h>
#include <grpcpp/client_context.h>

#include <atomic>
#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "client/cpp/client.h"
#include "lockstep/v1/service.grpc.pb.h"

namespace lockstep {

struct Connection {
  Connection(std::string address, ClientOptions options);

  // Of several servers, the one in use if it can be reached, and otherwise the next that can.
  v1::Lockstep::Stub& stub() const;
  // Waits a moment for the one in use.
  bool Connect() const;
  // With the token.
  std::unique_ptr<grpc::ClientContext> NewContext() const;
  // Names the server in an outage, and turns to the next one.
  absl::Status StatusOf(const grpc::Status& status) const;

  const std::string address;
  const ClientOptions options;
  struct Server {
    std::shared_ptr<grpc::Channel> channel;
    std::unique_ptr<v1::Lockstep::Stub> stub = v1::Lockstep::NewStub(channel);
  };
  std::vector<Server> servers;
  mutable std::atomic<size_t> turn;  // counts on through the servers
  // A server that has never answered is more likely mistyped than restarting.
  mutable std::atomic<bool> has_answered = false;
};

// Decides whether a failed call is tried again.
class Outage {
 public:
  // Pauses and says yes if the server is unavailable, and has not been so for too long.
  bool ShouldRetry(const Connection& connection, const absl::Status& error);
  void End() { began_.reset(); }

 private:
  std::optional<std::chrono::steady_clock::time_point> began_;
  size_t failures_ = 0;  // while no server has answered
};

// One try at a streaming call.
template <typename Rpc, typename Response>
struct Attempt {
  explicit Attempt(const Connection& connection) : context(connection.NewContext()) {}
  ~Attempt() {
    if (!rpc) return;
    context->TryCancel();
    // A message that was not read would hold the status back.
    for (Response unread; rpc->Read(&unread);) {
    }
    rpc->Finish();
  }

  // For a call with nothing left to read.
  absl::Status Finish(const Connection& connection) {
    return connection.StatusOf(std::exchange(rpc, nullptr)->Finish());
  }

  std::unique_ptr<grpc::ClientContext> context;
  std::unique_ptr<Rpc> rpc;
};

// For a call that is over when more was expected of it.
inline absl::Status EndedEarly(const absl::Status& status) {
  return status.ok() ? absl::FailedPreconditionError("the call has ended") : status;
}

v1::PushRequest PushRequestFor(const std::string& stream, const RowLayout& layout);
// Reuses the message's buffers, and returns the number of rows.
size_t Pack(const Rows& rows, v1::PackedRows& packed);

}  // namespace lockstep
