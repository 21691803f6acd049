// The ways to the workers of the cluster, this one included, and who owns what.
#pragma once

#include <grpcpp/channel.h>
#include <grpcpp/generic/generic_stub.h>
#include <grpcpp/server_context.h>

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "lockstep/v1/cluster.pb.h"
#include "service/server/auth/access.h"

namespace lockstep {

// What a call between workers carries, besides its messages.
struct PeerCall {
  Caller caller;
  // For a call about every stream: the version of the table by which it was sent to each worker.
  std::optional<uint64_t> owners_version;

  // Fails unless it comes from a worker.
  static absl::StatusOr<PeerCall> Read(const grpc::CallbackServerContext& context,
                                       const std::string& secret);
};

// One worker. Thread-safe.
class Peer {
 public:
  Peer(const std::shared_ptr<grpc::Channel>& channel, bool is_self, std::string secret)
      : channel_(channel), stub_(channel), is_self_(is_self), secret_(std::move(secret)) {}

  grpc::GenericStub& stub() { return stub_; }
  std::shared_ptr<grpc::ClientContext> NewContext(const PeerCall& call);
  // If not, it starts to connect. A call that is held back until then is known not to be made.
  bool IsConnected();
  // Cancels its calls, and all later ones. A worker that hangs would never end them.
  void Close();

 private:
  const std::shared_ptr<grpc::Channel> channel_;
  grpc::GenericStub stub_;
  const bool is_self_;
  const std::string secret_;
  const std::shared_ptr<std::atomic<bool>> probing_ = std::make_shared<std::atomic<bool>>();
  // Guards calls_ and closed_.
  std::mutex mutex_;
  std::vector<std::weak_ptr<grpc::ClientContext>> calls_;
  bool closed_ = false;
};

// Thread-safe.
class Peers {
 public:
  struct Route {
    std::vector<std::shared_ptr<Peer>> peers;
    std::optional<uint64_t> owners_version;
  };

  // `to_self` leads to this worker within the process.
  Peers(uint64_t own_id, v1::SavedPeerKeys keys, std::shared_ptr<grpc::Channel> to_self)
      : own_id_(own_id), keys_(std::move(keys)), to_self_(std::move(to_self)) {}

  uint64_t own_id() const { return own_id_; }
  void Follow(const v1::SavedOwners& table);
  // To the stream's owner or, for no stream, to every worker. Fails with ABORTED while an owner is
  // missing, and with UNAVAILABLE while cut off or closed.
  absl::StatusOr<Route> RouteTo(const std::optional<std::string>& stream) const;
  // These cancel every call. The first lasts until the next Follow.
  void CutOff();
  void Close();

 private:
  const uint64_t own_id_;
  const v1::SavedPeerKeys keys_;
  const std::shared_ptr<grpc::Channel> to_self_;
  // Guards the members below.
  mutable std::mutex mutex_;
  v1::SavedOwners table_;
  std::map<uint64_t, std::shared_ptr<Peer>> peers_;
  bool cut_off_ = false;
  bool closed_ = false;
};

// What the client is told of how a call to a worker ended.
absl::Status ForClient(const absl::Status& status);

}  // namespace lockstep
