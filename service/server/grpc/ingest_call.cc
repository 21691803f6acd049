// One Ingest call. It reads a little ahead of the stream's strand and then stops, which makes
// HTTP/2 flow control hold the client back. Acks are cumulative, so at most one is ever waiting.
#include <algorithm>
#include <chrono>
#include <cstddef>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>

#include "service/base/invalid.h"
#include "service/base/quoting.h"
#include "service/rpc/status.h"
#include "service/server/grpc/calls.h"

namespace lockstep {
namespace {

// Reading stops while this much is waiting for the strand or the disk.
constexpr size_t kReadAheadBatches = 1024;
constexpr size_t kReadAheadBytes = size_t{8} << 20;
// A batch this small, after a pause this long, is applied sooner than a worker could wake.
constexpr size_t kSmallBatchBytes = 16 << 10;
constexpr std::chrono::milliseconds kPause{1};

using Clock = std::chrono::steady_clock;

// Ticks, and rows of a few named channels, may come to far more values than their size shows.
bool IsSmall(const v1::Batch& batch, size_t bytes) {
  return bytes <= kSmallBatchBytes && CountTicks(batch) == 0 && batch.channels().empty() &&
         batch.columns().empty();
}

class IngestCall final : public Reactor,
                         public Listener,
                         public std::enable_shared_from_this<IngestCall> {
 public:
  IngestCall(Api& api, Caller caller, Permit permit)
      : api_(api), caller_(std::move(caller)), permit_(std::move(permit)) {}

  void Start() {
    self_ = shared_from_this();
    api_.registry().ListenForShutdown(self_);
    const std::lock_guard lock(mutex_);
    Advance();
  }

  void OnReadDone(bool ok) override {
    const size_t bytes = incoming_.Length();
    auto request = std::make_shared<v1::PushRequest>();
    const absl::Status status = ok ? Accept(*request) : absl::OkStatus();
    std::unique_lock lock(mutex_);
    input_open_ = ok;
    if (!ok || !status.ok()) {
      // The batches already queued are still applied.
      if (!final_status_) final_status_ = status;
    } else if (!final_status_) {
      Queue(std::move(request), bytes, lock);
    }
    // Only now, so that the next batch cannot overtake this one.
    reading_ = false;
    Advance();
  }

  void OnWriteDone(bool ok) override {
    const std::lock_guard lock(mutex_);
    writing_ = false;
    if (!ok) Abort(absl::CancelledError());
    Advance();
  }

  void OnCancel() override { AbortNow(absl::CancelledError()); }
  void OnDeleted(Stream& stream) override { AbortNow(stream.DeletedError()); }
  void OnReleased(Stream& /*stream*/) override { AbortNow(MovedError()); }
  void OnShutdown() override { AbortNow(ShutdownError()); }
  void OnDone() override { self_.reset(); }

 private:
  // Reads never overlap, so this needs no lock.
  absl::Status Accept(v1::PushRequest& request) {
    absl::Status status = Decode(incoming_, request);
    status.Update(caller_->CheckStream(stream_ ? stream_->name() : request.stream()));
    if (!status.ok()) return status;
    if (stream_) {
      if (request.writer() != writer_) return Invalid("a call has one writer");
      if (request.stream().empty() || request.stream() == stream_->name()) return absl::OkStatus();
      return Invalid("this call feeds stream {}, not {}", Quoted(stream_->name()),
                     Quoted(request.stream()));
    }
    auto found = api_.registry().Find(request.stream());
    if (!found.ok()) return found.status();
    stream_ = *std::move(found);
    writer_ = request.writer();
    stream_->Post([self = self_](Stream& stream) { stream.AddListener(self); });
    return absl::OkStatus();
  }

  // On the strand.
  void Apply(Stream& stream, v1::PushRequest& request, size_t bytes) {
    std::unique_lock lock(mutex_);
    const bool aborted = aborted_;
    lock.unlock();
    if (aborted) return Settle(absl::CancelledError(), bytes);
    const bool sync = request.sync();
    const bool can_wait = request.ack_can_wait();
    const absl::StatusOr<v1::Ack> ack = stream.Push(std::move(request), applied_);
    if (!ack.ok()) return Settle(ack, bytes);
    applied_ = *ack;
    stream.WhenSettled(
        [self = shared_from_this(), ack, bytes, can_wait](const absl::Status& status) {
          self->Settle(status.ok() ? ack : status, bytes, can_wait);
        },
        sync);
  }

  void Settle(const absl::StatusOr<v1::Ack>& ack, size_t bytes, bool can_wait = false) {
    const std::lock_guard lock(mutex_);
    if (ack.ok()) {
      Acknowledge(*ack);
      ack_is_due_ |= !can_wait;
    } else {
      Abort(ack.status());
    }
    --queued_batches_;
    queued_bytes_ -= bytes;
    api_.limiter().request_bytes().Give(bytes);
    stream_->waiting_bytes().Give(bytes);
    Advance();
  }

  void AbortNow(const absl::Status& status) {
    const std::lock_guard lock(mutex_);
    Abort(status);
    Advance();
  }

  // The rest needs the lock.

  void Queue(std::shared_ptr<v1::PushRequest> request, size_t bytes,
             std::unique_lock<std::mutex>& lock) {
    // A sender that does not pause gains more from reading and applying side by side.
    const bool at_once = queued_batches_ == 0 && IsSmall(request->batch(), bytes) &&
                         Clock::now() - last_queued_ >= kPause;
    ++queued_batches_;
    queued_bytes_ += bytes;
    api_.limiter().request_bytes().Overdraw(bytes);
    stream_->waiting_bytes().Overdraw(bytes);
    auto apply = [self = self_, request = std::move(request), bytes](Stream& stream) {
      self->Apply(stream, *request, bytes);
    };
    lock.unlock();
    at_once ? stream_->RunOrPost(std::move(apply)) : stream_->Post(std::move(apply));
    lock.lock();
    last_queued_ = Clock::now();
  }

  // Without a log, a batch that waits for a sync is overtaken by those after it.
  void Acknowledge(const v1::Ack& ack) {
    const v1::Ack before = ack_;
    if (ack.batches() >= before.batches()) ack_ = ack;
    ack_.set_durable_rows(std::max(ack.durable_rows(), before.durable_rows()));
    ack_.set_durable_batches(std::max(ack.durable_batches(), before.durable_batches()));
    ack_is_new_ = true;
  }

  // Drops the batches that are still queued.
  void Abort(const absl::Status& status) {
    if (!std::exchange(aborted_, true)) final_status_ = status;
  }

  // Starts whatever can start.
  void Advance() {
    if (finished_) return;
    if (!writing_ && ack_is_new_ && (ack_is_due_ || final_status_)) {
      ack_is_new_ = ack_is_due_ = false;
      outgoing_ = Encode(ack_);
      writing_ = true;
      StartWrite(&outgoing_);
    }
    if (final_status_ && queued_batches_ == 0 && !writing_) {
      finished_ = true;
      permit_.reset();
      Finish(ToGrpc(*final_status_));
      return;
    }
    // A call that is ending reads on and discards, since its client may be stuck in a write.
    if (input_open_ && !reading_ && MayReadAhead()) {
      reading_ = true;
      StartRead(&incoming_);
    }
  }

  bool MayReadAhead() const {
    return queued_batches_ == 0 ||
           (queued_batches_ < kReadAheadBatches && queued_bytes_ < kReadAheadBytes &&
            !api_.limiter().request_bytes().exhausted() && !stream_->waiting_bytes().exhausted());
  }

  Api& api_;
  const Caller caller_;
  Permit permit_;
  // Keeps the call alive until gRPC is done with it.
  std::shared_ptr<IngestCall> self_;
  std::shared_ptr<Stream> stream_;
  uint64_t writer_ = 0;
  grpc::ByteBuffer incoming_;
  grpc::ByteBuffer outgoing_;
  v1::Ack applied_;  // only for the strand

  // Guards the members below.
  std::mutex mutex_;
  v1::Ack ack_;
  bool ack_is_new_ = false;
  bool ack_is_due_ = false;
  size_t queued_batches_ = 0;
  size_t queued_bytes_ = 0;
  Clock::time_point last_queued_;
  bool input_open_ = true;
  bool reading_ = false;
  bool writing_ = false;
  // The status to finish with, once it is known.
  std::optional<absl::Status> final_status_;
  bool aborted_ = false;
  bool finished_ = false;
};

}  // namespace

Reactor* StartIngest(Api& api, Caller caller) {
  absl::StatusOr<Permit> permit = api.limiter().ingests().Take();
  if (!permit.ok()) return Refuse(permit.status());
  const auto call = std::make_shared<IngestCall>(api, std::move(caller), *std::move(permit));
  call->Start();
  return call.get();
}

}  // namespace lockstep
