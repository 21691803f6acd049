// One Ingest call. It reads a little ahead of the stream's strand and then stops, which makes
// HTTP/2 flow control hold the client back. Acks are cumulative, so at most one is ever waiting.
#include <grpcpp/impl/codegen/proto_utils.h>

#include <cstddef>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>

#include "service/monitor/refusal.h"
#include "service/server/calls.h"

namespace lockstep {
namespace {

// Reading stops while this much is waiting for the strand.
constexpr size_t kReadAheadBatches = 256;
constexpr size_t kReadAheadBytes = size_t{2} << 20;

class IngestCall final : public IngestReactor,
                         public Listener,
                         public std::enable_shared_from_this<IngestCall> {
 public:
  explicit IngestCall(Registry& registry) : registry_(registry) {}

  void Start() {
    self_ = shared_from_this();
    registry_.ListenForShutdown(self_);
    const std::lock_guard lock(mutex_);
    Advance();
  }

  void OnReadDone(bool ok) override {
    const size_t bytes = incoming_.Length();
    auto request = std::make_shared<v1::PushRequest>();
    const absl::Status status = ok ? Decode(*request) : absl::OkStatus();
    const std::lock_guard lock(mutex_);
    reading_ = false;
    input_open_ = ok;
    if (!ok || !status.ok()) {
      // The batches already queued are still applied.
      if (!ending_) ending_ = status;
    } else if (!ending_) {
      Queue(std::move(request), bytes);
    }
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
  void OnShutdown() override { AbortNow(ShutdownError()); }
  void OnDone() override { self_.reset(); }

 private:
  // Reads never overlap, so this needs no lock.
  absl::Status Decode(v1::PushRequest& request) {
    if (!grpc::SerializationTraits<v1::PushRequest>::Deserialize(&incoming_, &request).ok()) {
      return Invalid("a request is not a valid PushRequest; names must be UTF-8");
    }
    if (stream_) {
      if (request.stream().empty() || request.stream() == stream_->name()) return absl::OkStatus();
      return Invalid("this call feeds stream {}, not {}", Quoted(stream_->name()),
                     Quoted(request.stream()));
    }
    auto found = registry_.Find(request.stream());
    if (!found.ok()) return found.status();
    stream_ = *std::move(found);
    stream_->Post([self = self_](Stream& stream) { stream.AddListener(self); });
    return absl::OkStatus();
  }

  // On the strand.
  void Apply(Stream& stream, const v1::Batch& batch, size_t bytes) {
    std::unique_lock lock(mutex_);
    if (!aborted_) {
      lock.unlock();
      // Only the strand changes ack_.
      auto ack = stream.Change(&StreamState::Push, batch, ack_);
      lock.lock();
      if (ack.ok()) {
        ack_ = *std::move(ack);
      } else {
        Abort(ack.status());
      }
    }
    --queued_batches_;
    queued_bytes_ -= bytes;
    Advance();
  }

  void AbortNow(const absl::Status& status) {
    const std::lock_guard lock(mutex_);
    Abort(status);
    Advance();
  }

  // The rest needs the lock.

  void Queue(std::shared_ptr<const v1::PushRequest> request, size_t bytes) {
    ++queued_batches_;
    queued_bytes_ += bytes;
    stream_->Post([self = self_, request = std::move(request), bytes](Stream& stream) {
      self->Apply(stream, request->batch(), bytes);
    });
  }

  // Drops the batches that are still queued.
  void Abort(const absl::Status& status) {
    if (!std::exchange(aborted_, true)) ending_ = status;
  }

  // Starts whatever can start.
  void Advance() {
    if (finished_) return;
    if (!writing_ && ack_.batches() > acked_batches_) WriteAck();
    if (ending_ && queued_batches_ == 0 && !writing_) {
      finished_ = true;
      Finish(ToGrpc(*ending_));
      return;
    }
    // A call that is ending reads on and discards, since its client may be stuck in a write.
    if (input_open_ && !reading_ && queued_batches_ < kReadAheadBatches &&
        queued_bytes_ < kReadAheadBytes) {
      reading_ = true;
      StartRead(&incoming_);
    }
  }

  void WriteAck() {
    acked_batches_ = ack_.batches();
    const grpc::Slice encoded(ack_.SerializeAsString());
    outgoing_ = grpc::ByteBuffer(&encoded, 1);
    writing_ = true;
    StartWrite(&outgoing_);
  }

  Registry& registry_;
  // Keeps the call alive until gRPC is done with it.
  std::shared_ptr<IngestCall> self_;
  std::shared_ptr<Stream> stream_;
  grpc::ByteBuffer incoming_;
  grpc::ByteBuffer outgoing_;

  std::mutex mutex_;
  v1::Ack ack_;
  uint64_t acked_batches_ = 0;
  size_t queued_batches_ = 0;
  size_t queued_bytes_ = 0;
  bool input_open_ = true;
  bool reading_ = false;
  bool writing_ = false;
  // The status to finish with, once it is known.
  std::optional<absl::Status> ending_;
  bool aborted_ = false;
  bool finished_ = false;
};

}  // namespace

IngestReactor* StartIngest(Registry& registry) {
  const auto call = std::make_shared<IngestCall>(registry);
  call->Start();
  return call.get();
}

}  // namespace lockstep
