// One Ingest or WatchAlarms call, on its way to other workers. It passes on bytes, and holds one
// message in each direction for each worker, so flow control reaches from end to end.
#include <algorithm>
#include <deque>
#include <mutex>
#include <optional>
#include <utility>

#include "service/cluster/relay.h"

namespace lockstep {
namespace {

class Relay final : public Reactor, public std::enable_shared_from_this<Relay> {
 public:
  Relay(const Peers& peers, const Method& method, Caller caller,
        grpc::CallbackServerContext& context, Lease lease)
      : peers_(peers),
        method_(method),
        caller_(std::move(caller)),
        context_(context),
        lease_(std::move(lease)) {}

  void Start() {
    self_ = shared_from_this();
    StartRead(&request_);
  }

  void OnReadDone(bool ok) override {
    const std::lock_guard lock(mutex_);
    if (!ending_) {
      const absl::Status status = legs_.empty() ? Open(ok) : caller_->CheckLive();
      if (!status.ok()) Abort(status);
    }
    for (Leg& leg : legs_) {
      if (ending_ || !leg.held) continue;
      ok ? leg.StartWrite(&request_) : leg.StartWritesDone();
    }
    Advance();
  }

  void OnSendInitialMetadataDone(bool ok) override { OnWriteDone(ok); }

  void OnWriteDone(bool ok) override {
    const std::lock_guard lock(mutex_);
    writing_ = false;
    if (!ok) Abort(absl::CancelledError());
    if (Leg* leg = std::exchange(written_, nullptr); leg != nullptr && leg->held)
      leg->StartRead(&leg->response);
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
  struct Leg final : grpc::ClientBidiReactor<grpc::ByteBuffer, grpc::ByteBuffer> {
    void OnReadInitialMetadataDone(bool ok) override { relay->OnOpened(*this, ok); }
    void OnReadDone(bool ok) override { relay->OnResponse(*this, ok); }
    void OnWriteDone(bool ok) override { relay->OnPassedOn(ok); }
    void OnDone(const grpc::Status& status) override {
      std::exchange(relay, nullptr)->OnEnded(FromGrpc(status));
    }

    // No more reads or writes will be started.
    void LetGo() {
      if (std::exchange(held, false)) RemoveHold();
    }

    std::shared_ptr<Relay> relay;
    std::shared_ptr<grpc::ClientContext> context;
    grpc::ByteBuffer response;
    bool held = true;
  };

  bool is_watch() const { return !method_.client_streaming(); }

  // These take the lock.

  void OnOpened(Leg& leg, bool ok) {
    const std::lock_guard lock(mutex_);
    if (!ok || leg.context->GetServerInitialMetadata().count(kWatchingHeader) == 0) return;
    if (++watching_ < legs_.size() || ending_) return;
    context_.AddInitialMetadata(kWatchingHeader, "yes");
    writing_ = true;
    StartSendInitialMetadata();
  }

  void OnResponse(Leg& leg, bool ok) {
    const std::lock_guard lock(mutex_);
    ok ? responses_.push_back(&leg) : leg.LetGo();
    if (const absl::Status status = caller_->CheckLive(); !status.ok()) Abort(status);
    Advance();
  }

  void OnPassedOn(bool ok) {
    const std::lock_guard lock(mutex_);
    if (ok && !is_watch() && !ending_) StartRead(&request_);
  }

  // A leg ends only after its last response has gone out.
  void OnEnded(const absl::Status& status) {
    const std::lock_guard lock(mutex_);
    ++ended_;
    Abort(ForClient(status));
    Advance();
  }

  // The rest needs the lock.

  absl::Status Open(bool has_request) {
    if (!has_request && !is_watch()) {
      ending_ = absl::OkStatus();
      return *ending_;
    }
    // Both requests begin as this one does.
    v1::GetStreamRequest named;
    grpc::ByteBuffer copy = request_;
    if (absl::Status status = Decode(copy, named); !status.ok()) return status;
    const bool every_stream = is_watch() && named.stream().empty();
    const auto route = peers_.RouteTo(every_stream ? std::nullopt : std::optional(named.stream()));
    if (!route.ok()) return ForClient(route.status());
    for (const std::shared_ptr<Peer>& peer : route->peers) {
      Leg& leg = legs_.emplace_back();
      leg.relay = shared_from_this();
      leg.context = peer->NewContext({caller_, route->owners_version});
      peer->stub().PrepareBidiStreamingCall(leg.context.get(), PathOf(method_), {}, &leg);
      leg.AddHold();
      leg.StartRead(&leg.response);
      leg.StartCall();
    }
    return absl::OkStatus();
  }

  void Abort(const absl::Status& status) {
    if (ending_) return;
    ending_ = status;
    for (Leg& leg : legs_) {
      leg.context->TryCancel();
      leg.LetGo();
    }
  }

  void Advance() {
    if (writing_ || finished_) return;
    if (ending_) {
      finished_ = ended_ == legs_.size();
      if (!finished_) return;
      lease_.reset();
      return Finish(ToGrpc(*ending_));
    }
    if (responses_.empty() || (is_watch() && watching_ < legs_.size())) return;
    written_ = responses_.front();
    responses_.pop_front();
    writing_ = true;
    StartWrite(&written_->response);
  }

  const Peers& peers_;
  const Method& method_;
  const Caller caller_;
  grpc::CallbackServerContext& context_;
  Lease lease_;
  // Keeps the call alive until gRPC is done with it.
  std::shared_ptr<Relay> self_;
  grpc::ByteBuffer request_;

  std::mutex mutex_;
  std::deque<Leg> legs_;
  size_t watching_ = 0;
  size_t ended_ = 0;
  std::deque<Leg*> responses_;  // of these legs, waiting their turn
  Leg* written_ = nullptr;
  bool writing_ = false;
  std::optional<absl::Status> ending_;
  bool finished_ = false;
};

}  // namespace

Reactor* StartRelay(Api& api, const Peers& peers, const Method& method, Caller caller,
                    grpc::CallbackServerContext& context) {
  absl::StatusOr<Lease> lease = api.limiter().relays().Take();
  if (!lease.ok()) return Refuse(lease.status());
  const auto relay =
      std::make_shared<Relay>(peers, method, std::move(caller), context, *std::move(lease));
  relay->Start();
  return relay.get();
}

}  // namespace lockstep
