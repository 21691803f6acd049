// Ingest numbers its batches and keeps them until they are durable, so that it can send them again.
#include <algorithm>
#include <deque>
#include <random>
#include <utility>

#include "client/cpp/connection.h"

namespace lockstep {
namespace {

// Send reads an acknowledgement once this much is without one.
constexpr uint64_t kMaxUnackedBatches = 2048;
constexpr size_t kMaxUnackedBytes = size_t{16} << 20;
// Until then it would not read them, so it asks for one only after this share of either.
constexpr uint64_t kAcksPerWindow = 16;
// For a stream without a log, it asks for a sync once it keeps this much.
constexpr size_t kMaxKeptBytes = size_t{512} << 20;

uint64_t NewWriterId() {
  std::random_device random;
  return std::uniform_int_distribution<uint64_t>(1)(random);
}

}  // namespace

class Ingest::Call {
 public:
  Call(std::shared_ptr<const Connection> connection, v1::PushRequest blank)
      : connection_(std::move(connection)), blank_(std::move(blank)) {
    blank_.set_writer(NewWriterId());
    Connect();
  }

  absl::Status SendRows(const Rows& rows, const v1::Batch& more) {
    v1::PushRequest request = blank_;
    request.mutable_batch()->MergeFrom(more);
    request.mutable_batch()->mutable_packed()->Swap(&spare_);
    request.mutable_batch()->mutable_packed()->set_width(blank_.batch().packed().width());
    const size_t count = Pack(rows, *request.mutable_batch()->mutable_packed());
    v1::Batch& next = *blank_.mutable_batch();
    if (next.has_sequence()) next.set_sequence(next.sequence() + count);
    return Send(std::move(request));
  }

  absl::Status SendTicks(std::span<const v1::Tick> ticks, const v1::Batch& more) {
    v1::PushRequest request = blank_;
    request.mutable_batch()->MergeFrom(more);
    request.mutable_batch()->mutable_ticks()->Assign(ticks.begin(), ticks.end());
    return Send(std::move(request));
  }

  absl::Status Flush() {
    // With nothing sent yet, an empty batch gets the stream's position.
    absl::Status status = sent_ == 0 ? Send(blank_) : final_status_;
    if (status.ok() && acked_ < sent_ && kept_.back().request.ack_can_wait()) {
      // It must ask on a later call too.
      kept_.back().request.set_ack_can_wait(false);
      if (!attempt_->rpc->Write(Repetition())) Recover();
    }
    has_flushed_ = true;
    // A server that has lost what it acknowledged is found out only by asking it something.
    if (status.ok() && acked_ == sent_ && !kept_.empty() &&
        !(attempt_->rpc->Write(Repetition()) && ReadAck())) {
      Recover();
    }
    status.Update(ReadWhile([&] { return acked_ < sent_; }));
    return status;
  }

  absl::Status Sync() {
    if (kept_.empty()) return absl::OkStatus();
    v1::PushRequest& sync = kept_.emplace_back(Kept{Repetition()}).request;
    sync.set_sync(true);
    if (!attempt_->rpc->Write(sync)) Recover();
    return ReadWhile([&] { return !kept_.empty(); });
  }

  absl::Status Finish() {
    absl::Status status = Flush();
    if (status.ok()) status = Sync();
    if (!status.ok()) return status;
    attempt_->rpc->WritesDone();
    // Every batch is durable, however the call ends.
    Drain().IgnoreError();
    final_status_ = EndedEarly(absl::OkStatus());
    return status;
  }

  const v1::Ack& ack() const { return ack_; }

 private:
  struct Kept {
    v1::PushRequest request;
    size_t bytes = 0;
  };

  // The last batch's number again, so that it is neither applied nor counted.
  v1::PushRequest Repetition() const {
    v1::PushRequest request;
    request.set_stream(blank_.stream());
    request.set_writer(blank_.writer());
    request.set_number(sent_);
    return request;
  }

  absl::Status Send(v1::PushRequest request) {
    absl::Status status = ReadWhile(
        [&] { return sent_ - acked_ > kMaxUnackedBatches || unacked_bytes_ > kMaxUnackedBytes; });
    if (status.ok() && kept_bytes_ > kMaxKeptBytes) status = Sync();
    if (!status.ok()) return status;
    request.set_number(++sent_);
    const size_t bytes = request.ByteSizeLong() + sizeof(Kept);
    request.set_ack_can_wait(CanWait(bytes));
    kept_.push_back({std::move(request), bytes});
    kept_bytes_ += bytes;
    unacked_bytes_ += bytes;
    if (attempt_->rpc->Write(kept_.back().request)) {
      connection_->has_answered = true;
    } else {
      Recover();
    }
    return final_status_;
  }

  // A caller who flushed after the last batch will probably do so after this one.
  bool CanWait(size_t bytes) {
    unasked_bytes_ += std::max<size_t>(bytes, kMaxUnackedBytes / kMaxUnackedBatches);
    if (!std::exchange(has_flushed_, false) && unasked_bytes_ < kMaxUnackedBytes / kAcksPerWindow)
      return true;
    unasked_bytes_ = 0;
    return false;
  }

  template <typename Condition>
  absl::Status ReadWhile(Condition condition) {
    while (final_status_.ok() && condition()) {
      if (!ReadAck()) Recover();
    }
    return final_status_;
  }

  bool ReadAck() {
    if (!attempt_->rpc->Read(&ack_)) return false;
    outage_.End();
    for (; acked_ < std::min(ack_.batches(), sent_); ++acked_) {
      unacked_bytes_ -= kept_[acked_ + 1 - kept_.front().request.number()].bytes;
    }
    while (!kept_.empty() && kept_.front().request.number() <= ack_.durable_batches()) {
      kept_bytes_ -= kept_.front().bytes;
      if (kept_.front().request.batch().has_packed()) {
        spare_.Swap(kept_.front().request.mutable_batch()->mutable_packed());
      }
      kept_.pop_front();
    }
    return true;
  }

  absl::Status Drain() {
    while (ReadAck()) {
    }
    return attempt_->Finish(*connection_);
  }

  // For a call that has broken: makes another and sends what is kept, or sets the final status.
  void Recover() {
    do {
      const absl::Status error = EndedEarly(Drain());
      if (!outage_.ShouldRetry(*connection_, error)) {
        final_status_ = error;
        return;
      }
    } while (!Connect());
  }

  bool Connect() {
    attempt_ = std::make_unique<Rpc>(*connection_);
    attempt_->rpc = connection_->stub().Ingest(attempt_->context.get());
    // What was acknowledged and not durable may have been lost.
    acked_ = kept_.empty() ? sent_ : kept_.front().request.number() - 1;
    unacked_bytes_ = kept_bytes_;
    return std::ranges::all_of(kept_,
                               [&](const Kept& one) { return attempt_->rpc->Write(one.request); });
  }

  using Rpc = Attempt<grpc::ClientReaderWriter<v1::PushRequest, v1::Ack>, v1::Ack>;

  const std::shared_ptr<const Connection> connection_;
  v1::PushRequest blank_;
  v1::PackedRows spare_;  // for its buffers
  std::unique_ptr<Rpc> attempt_;
  Outage outage_;
  absl::Status final_status_;
  v1::Ack ack_;
  uint64_t sent_ = 0;
  uint64_t acked_ = 0;
  std::deque<Kept> kept_;
  size_t kept_bytes_ = 0;
  size_t unacked_bytes_ = 0;
  size_t unasked_bytes_ = 0;  // where a small batch counts for its share of the window
  bool has_flushed_ = true;
};

Ingest::Ingest(std::unique_ptr<Call> call) : call_(std::move(call)) {}
Ingest::Ingest(Ingest&&) noexcept = default;
Ingest::~Ingest() = default;

absl::Status Ingest::Send(const Rows& rows, const v1::Batch& more) {
  return call_->SendRows(rows, more);
}
absl::Status Ingest::SendTicks(std::span<const v1::Tick> ticks, const v1::Batch& more) {
  return call_->SendTicks(ticks, more);
}
const v1::Ack& Ingest::ack() const { return call_->ack(); }

absl::StatusOr<v1::Ack> Ingest::Flush() {
  if (absl::Status status = call_->Flush(); !status.ok()) return status;
  return ack();
}

absl::StatusOr<v1::Ack> Ingest::Finish() {
  if (absl::Status status = call_->Finish(); !status.ok()) return status;
  return ack();
}

Ingest Client::StartIngest(const std::string& stream, const RowLayout& layout) const {
  return Ingest(std::make_unique<Ingest::Call>(connection_, PushRequestFor(stream, layout)));
}

}  // namespace lockstep
