#include "service/cluster/peers.h"

#include <absl/strings/numbers.h>
#include <openssl/crypto.h>

#include <algorithm>
#include <utility>

#include "service/base/time.h"
#include "service/cluster/owners.h"
#include "service/rpc/channel.h"
#include "service/server/auth/tls.h"
#include "service/server/grpc/calls.h"
#include "service/store/jetstream/topology.h"

namespace lockstep {
namespace {

constexpr char kSecretHeader[] = "lockstep-secret";
constexpr char kCallerHeader[] = "lockstep-caller-bin";
constexpr char kVersionHeader[] = "lockstep-owners";
constexpr ChannelTiming kTiming{
    .first_backoff = 250ms, .longest_backoff = 250ms, .ping_every = 10s};
constexpr std::chrono::seconds kLongestProbe{2};

v1::Credentials TrustIn(const v1::SavedPeerKeys& keys) {
  v1::Credentials credentials;
  credentials.set_trusted_certificates(keys.certificate());
  credentials.set_server_name(kGeneratedName);
  return credentials;
}

}  // namespace

absl::StatusOr<PeerCall> PeerCall::Read(const grpc::CallbackServerContext& context,
                                        const std::string& secret) {
  const std::string_view given = HeaderOf(context, kSecretHeader);
  v1::Token token;
  if (given.size() != secret.size() ||
      CRYPTO_memcmp(given.data(), secret.data(), secret.size()) != 0 ||
      !token.ParseFromString(std::string(HeaderOf(context, kCallerHeader)))) {
    return absl::UnauthenticatedError("this port is only for the workers of the cluster");
  }
  PeerCall call{std::make_shared<Grant>(std::move(token))};
  if (uint64_t version = 0;
      absl::SimpleAtoi(std::string(HeaderOf(context, kVersionHeader)), &version))
    call.owners_version = version;
  return call;
}

std::shared_ptr<grpc::ClientContext> Peer::NewContext(const PeerCall& call) {
  auto context = std::make_shared<grpc::ClientContext>();
  context->AddMetadata(kSecretHeader, secret_);
  context->AddMetadata(kCallerHeader, call.caller->token().SerializeAsString());
  if (call.owners_version)
    context->AddMetadata(kVersionHeader, std::to_string(*call.owners_version));
  const std::lock_guard lock(mutex_);
  if (closed_) context->TryCancel();
  if (calls_.size() == calls_.capacity())
    std::erase_if(calls_, [](const auto& one) { return one.expired(); });
  calls_.push_back(context);
  return context;
}

// gRPC makes headway with a connection only while some call waits on it.
bool Peer::IsConnected() {
  if (is_self_ || channel_->GetState(false) == GRPC_CHANNEL_READY) return true;
  if (probing_->exchange(true)) return false;
  struct Probe {
    grpc::ClientContext context;
    grpc::ByteBuffer request = Encode(v1::ListTokensRequest());
    grpc::ByteBuffer response;
  };
  const auto probe = std::make_shared<Probe>();
  probe->context.set_deadline(std::chrono::system_clock::now() + kLongestProbe);
  probe->context.set_wait_for_ready(true);
  stub_.UnaryCall(&probe->context, "/grpc.health.v1.Health/Check", {}, &probe->request,
                  &probe->response,
                  [probe, probing = probing_](const grpc::Status&) { *probing = false; });
  return false;
}

void Peer::Close() {
  std::unique_lock lock(mutex_);
  closed_ = true;
  const auto calls = std::exchange(calls_, {});
  lock.unlock();
  for (const auto& call : calls) {
    if (const auto context = call.lock()) context->TryCancel();
  }
}

void Peers::Follow(const v1::SavedOwners& table) {
  std::unique_lock lock(mutex_);
  if (closed_) return;
  table_ = table;
  cut_off_ = false;
  auto gone = std::exchange(peers_, {});
  for (const v1::SavedOwners::Worker& worker : table.workers()) {
    if (peers_.insert(gone.extract(worker.id())).inserted) continue;
    const bool is_self = worker.id() == own_id_;
    peers_[worker.id()] = std::make_shared<Peer>(
        is_self ? to_self_ : OpenChannel(worker.address(), TrustIn(keys_), kTiming), is_self,
        keys_.secret());
  }
  lock.unlock();
  for (const auto& [id, peer] : gone) peer->Close();
}

absl::StatusOr<Peers::Route> Peers::RouteTo(const std::optional<std::string>& stream) const {
  const std::lock_guard lock(mutex_);
  if (closed_) return ShutdownError();
  if (cut_off_) return absl::UnavailableError("the worker cannot reach its NATS brokers");
  if (stream) {
    const auto owner = peers_.find(OwnerOf(table_, jetstream::PartitionOf(*stream)));
    if (owner != peers_.end()) return Route{{owner->second}};
  } else if (!peers_.empty() && std::ranges::count(table_.owners(), 0) == 0) {
    Route route{.owners_version = table_.version()};
    for (const auto& [id, peer] : peers_) route.peers.push_back(peer);
    return route;
  }
  return MovedError();
}

void Peers::Close() {
  std::unique_lock lock(mutex_);
  closed_ = true;
  lock.unlock();
  CutOff();
}

void Peers::CutOff() {
  std::unique_lock lock(mutex_);
  cut_off_ = true;
  const auto peers = std::exchange(peers_, {});
  lock.unlock();
  for (const auto& [id, peer] : peers) peer->Close();
}

absl::Status ForClient(const absl::Status& status) {
  if (absl::IsCancelled(status))
    return absl::UnavailableError(
        "a worker has stopped or lost its brokers, so a change may or may not be made");
  return absl::IsAborted(status) ? absl::UnavailableError(status.message()) : status;
}

}  // namespace lockstep
