// One Ingest or WatchAlarms call, on its way to other workers. It passes on bytes, and holds one
// message in each direction for each worker, so flow control reaches from end to end.
#include <algorithm>
#include <deque>
#include <mutex>
#include <optional>
#include <utility>

#include "service/cluster/relay.h"
#include "service/rpc/status.h"

namespace lockstep {
namespace {

class Relay final : public Reactor, public std::enable_shared_from_this<Relay> {
 public:
  Relay(const Peers& peers, const Method& method, Caller caller,
        grpc::CallbackServerContext& context, Permit permit)
      : peers_(peers),
        method_(method),
        caller_(std::move(caller)),
        context_(context),
        permit_(std::move(permit)) {}

  void Start() {
    self_ = shared_from_this();
    StartRead(&request_);
  }

  void OnReadDone(bool ok) override {
    const std::lock_guard lock(mutex_);
    if (!final_status_) {
      const absl::Status status = upstreams_.empty() ? Open(ok) : caller_->CheckLive();
      if (!status.ok()) Abort(status);
    }
    for (Upstream& upstream : upstreams_) {
      if (final_status_ || !upstream.held) continue;
      ok ? upstream.StartWrite(&request_) : upstream.StartWritesDone();
    }
    Advance();
  }

  void OnSendInitialMetadataDone(bool ok) override { OnWriteDone(ok); }

  void OnWriteDone(bool ok) override {
    const std::lock_guard lock(mutex_);
    writing_ = false;
    if (!ok) Abort(absl::CancelledError());
    if (Upstream* upstream = std::exchange(written_, nullptr);
        upstream != nullptr && upstream->held)
      upstream->StartRead(&upstream->response);
    Advance();
  }

  void OnCancel() override {
    const std::lock_guard lock(mutex_);
    Abort(absl::CancelledError());
    Advance();
  }

  void OnDone() override { self_.reset(); }

 private:
  // The call to one worker.
  struct Upstream final : grpc::ClientBidiReactor<grpc::ByteBuffer, grpc::ByteBuffer> {
    void OnReadInitialMetadataDone(bool ok) override { relay->OnOpened(*this, ok); }
    void OnReadDone(bool ok) override { relay->OnResponse(*this, ok); }
    void OnWriteDone(bool ok) override { relay->OnPassedOn(ok); }
    void OnDone(const grpc::Status& status) override {
      std::exchange(relay, nullptr)->OnEnded(FromGrpc(status));
    }

    // No more reads or writes will be started.
    void Release() {
      if (std::exchange(held, false)) RemoveHold();
    }

    std::shared_ptr<Relay> relay;
    std::shared_ptr<grpc::ClientContext> context;
    grpc::ByteBuffer response;
    bool held = true;
  };

  bool is_watch() const { return !method_.client_streaming(); }

  // These take the lock.

  void OnOpened(Upstream& upstream, bool ok) {
    const std::lock_guard lock(mutex_);
    if (!ok || upstream.context->GetServerInitialMetadata().count(kWatchingHeader) == 0) return;
    if (++watching_ < upstreams_.size() || final_status_) return;
    context_.AddInitialMetadata(kWatchingHeader, "yes");
    writing_ = true;
    StartSendInitialMetadata();
  }

  void OnResponse(Upstream& upstream, bool ok) {
    const std::lock_guard lock(mutex_);
    ok ? responses_.push_back(&upstream) : upstream.Release();
    if (const absl::Status status = caller_->CheckLive(); !status.ok()) Abort(status);
    Advance();
  }

  void OnPassedOn(bool ok) {
    const std::lock_guard lock(mutex_);
    if (ok && !is_watch() && !final_status_) StartRead(&request_);
  }

  // An upstream call ends only after its last response has gone out.
  void OnEnded(const absl::Status& status) {
    const std::lock_guard lock(mutex_);
    ++ended_;
    Abort(ForClient(status));
    Advance();
  }

  // The rest needs the lock.

  absl::Status Open(bool has_request) {
    if (!has_request && !is_watch()) {
      final_status_ = absl::OkStatus();
      return *final_status_;
    }
    // Both requests begin as this one does.
    v1::GetStreamRequest named;
    grpc::ByteBuffer copy = request_;
    if (absl::Status status = Decode(copy, named); !status.ok()) return status;
    const bool every_stream = is_watch() && named.stream().empty();
    const auto route = peers_.RouteTo(every_stream ? std::nullopt : std::optional(named.stream()));
    if (!route.ok()) return ForClient(route.status());
    for (const std::shared_ptr<Peer>& peer : route->peers) {
      Upstream& upstream = upstreams_.emplace_back();
      upstream.relay = shared_from_this();
      upstream.context = peer->NewContext({caller_, route->owners_version});
      peer->stub().PrepareBidiStreamingCall(upstream.context.get(), PathOf(method_), {}, &upstream);
      upstream.AddHold();
      upstream.StartRead(&upstream.response);
      upstream.StartCall();
    }
    return absl::OkStatus();
  }

  void Abort(const absl::Status& status) {
    if (final_status_) return;
    final_status_ = status;
    for (Upstream& upstream : upstreams_) {
      upstream.context->TryCancel();
      upstream.Release();
    }
  }

  void Advance() {
    if (writing_ || finished_) return;
    if (final_status_) {
      finished_ = ended_ == upstreams_.size();
      if (!finished_) return;
      permit_.reset();
      return Finish(ToGrpc(*final_status_));
    }
    if (responses_.empty() || (is_watch() && watching_ < upstreams_.size())) return;
    written_ = responses_.front();
    responses_.pop_front();
    writing_ = true;
    StartWrite(&written_->response);
  }

  const Peers& peers_;
  const Method& method_;
  const Caller caller_;
  grpc::CallbackServerContext& context_;
  Permit permit_;
  // Keeps the call alive until gRPC is done with it.
  std::shared_ptr<Relay> self_;
  grpc::ByteBuffer request_;

  // Guards the members below.
  std::mutex mutex_;
  std::deque<Upstream> upstreams_;
  size_t watching_ = 0;
  size_t ended_ = 0;
  std::deque<Upstream*> responses_;  // of these upstreams, waiting their turn
  Upstream* written_ = nullptr;
  bool writing_ = false;
  std::optional<absl::Status> final_status_;
  bool finished_ = false;
};

}  // namespace

Reactor* StartRelay(Api& api, const Peers& peers, const Method& method, Caller caller,
                    grpc::CallbackServerContext& context) {
  absl::StatusOr<Permit> permit = api.limiter().relays().Take();
  if (!permit.ok()) return Refuse(permit.status());
  const auto relay =
      std::make_shared<Relay>(peers, method, std::move(caller), context, *std::move(permit));
  relay->Start();
  return relay.get();
}

}  // namespace lockstep
