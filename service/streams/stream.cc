#include "service/streams/stream.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <format>
#include <future>
#include <utility>

#include "service/base/quoting.h"
#include "service/base/time.h"
#include "service/base/wording.h"
#include "service/streams/update.h"

namespace lockstep {
namespace {

void LogEvent(const std::string& stream, const v1::AlarmEvent& event) {
  using Event = v1::AlarmEvent;
  if (event.kind() == Event::KIND_OPENED || event.kind() == Event::KIND_ESCALATED ||
      event.kind() == Event::KIND_CLOSED) {
    spdlog::info("stream {}: alarm {} {} at row {}", Quoted(stream), event.alarm().id(),
                 Words(Event::Kind_Name(event.kind()), "KIND_"), event.row());
  } else if (event.kind() == Event::KIND_STALE || event.kind() == Event::KIND_RESUMED) {
    spdlog::info("stream {}: the feed has {}", Quoted(stream),
                 event.kind() == Event::KIND_STALE ? "stopped" : "resumed");
  }
}

}  // namespace

Stream::Stream(std::string name, StreamContext& context)
    : name_(std::move(name)),
      context_(context),
      strand_(context.workers),
      waiting_calls_(context.limiter.MakeCallQuota()),
      waiting_bytes_(context.limiter.MakeByteQuota()),
      timer_(context.workers) {}

void Stream::Post(std::function<void(Stream&)> task) {
  strand_.Post([self = shared_from_this(), task = std::move(task)] { task(*self); });
}

void Stream::RunOrPost(std::function<void(Stream&)> task) {
  strand_.RunOrPost([self = shared_from_this(), task = std::move(task)] { task(*self); });
}

absl::Status Stream::DeletedError() const {
  return absl::NotFoundError(std::format("stream {} was deleted", Quoted(name())));
}

uint64_t Stream::durable_revision() const {
  return std::max(published_durably_.load(), journal_->durable_revision());
}

void Stream::Begin(std::unique_ptr<StreamState> state, const v1::LogEntry& creation) {
  state_ = std::move(state);
  journal_ = std::make_unique<Journal>(context_.store, name_, *state_);
  journal_->Add(creation);
  FollowUp(FromNanos(creation.now()));
}

void Stream::Recover(const absl::StatusOr<StoredStream>& stored) {
  auto state = stored.ok() ? StreamState::Recover(name_, *stored) : stored.status();
  if (!state.ok()) {
    unusable_ = absl::DataLossError(std::format("stream {} is damaged: {}", Quoted(name_),
                                                std::string(state.status().message())));
    return spdlog::error("{}", std::string(unusable_.message()));
  }
  state_ = *std::move(state);
  journal_ = std::make_unique<Journal>(context_.store, name_, *state_, *stored);
  published_durably_ = published_ = announced_ = state_->pager().history().revision();
  const Time now = Now();
  journal_->Add(state_->Restart(now));
  for (const auto& listener : AllListeners()) listener->OnAdopted(*this);
  FollowUp(now);
}

absl::StatusOr<v1::Stream> Stream::Update(v1::UpdateStreamRequest& request) {
  const absl::StatusOr<v1::Stream> next =
      UpdatedStream(state_->Describe(), state_->Position(), request);
  // A stream that is already past a limit can still be changed in other ways.
  const bool adds = request.put_channels_size() + request.config().channels_size() > 0;
  if (next.ok() && adds && next->layout() != state_->layout()) {
    if (absl::Status status = context_.limiter.CheckStream("", next->config()); !status.ok())
      return status;
  }
  return Change(&StreamState::Update, request);
}

absl::StatusOr<std::string> Stream::TakeColumns(v1::Batch& batch) {
  if (batch.columns().empty()) return "";
  absl::Status status = unusable_;
  status.Update(context_.store.CheckWritable());
  status.Update(ColumnMatcher::Check(batch));
  if (!status.ok()) return status;
  ColumnMatcher::Changes changes = columns_.Match(batch, *state_);
  // A retirement makes room, and must not fail with the additions.
  if (!changes.retirement.retire_channels().empty()) Update(changes.retirement).IgnoreError();
  if (!changes.additions.put_channels().empty()) status = Update(changes.additions).status();
  if (absl::Status rewritten = columns_.Rewrite(batch, *state_); !rewritten.ok()) return rewritten;
  return std::string(status.message());
}

absl::StatusOr<v1::Ack> Stream::Push(v1::PushRequest request, const v1::Ack& ack) {
  const absl::StatusOr<std::string> left_out = TakeColumns(*request.mutable_batch());
  if (!left_out.ok()) return left_out.status();
  const bool sync = request.sync();
  const uint64_t writer = request.writer();
  const uint64_t number = request.number();
  if (context_.store.is_shared() && CountTicks(request.batch()) > 0)
    request.mutable_batch()->set_may_pause(true);
  absl::StatusOr<v1::Ack> next;
  const absl::Status status = MakeChange([&](v1::LogEntry& entry) {
    next = state_->Push(request, ack, FromNanos(entry.now()));
    entry.mutable_push()->Swap(&request);
    return next.status();
  });
  if (!status.ok())
    return IsInDoubt(writer, number) ? absl::UnavailableError(status.message()) : status;
  next->set_left_out(*left_out);
  if (sync || journal_->logs()) {
    next->set_durable_rows(next->rows());
    next->set_durable_batches(next->batches());
  } else {
    journal_->MarkDurable(writer, *next);
  }
  return next;
}

// A resent batch that is applied, and waits for the disk, may not be called refused.
bool Stream::IsInDoubt(uint64_t writer, uint64_t number) const {
  const v1::Ack* known = unusable_.ok() ? state_->writers().Find(writer) : nullptr;
  return known != nullptr && number > 0 && number <= known->batches();
}

absl::Status Stream::MakeChange(const std::function<absl::Status(v1::LogEntry&)>& change) {
  if (!unusable_.ok()) return unusable_;
  if (absl::Status status = context_.store.CheckWritable(); !status.ok()) return status;
  v1::LogEntry entry;
  entry.set_now(ToNanos(Advance()));
  absl::Status status = change(entry);
  if (status.ok()) {
    journal_->Add(entry);
  } else {
    ++refused_changes_;
    spdlog::warn("stream {}: refused a request: {}", Quoted(name_), std::string(status.message()));
  }
  FollowUp(FromNanos(entry.now()));
  return status;
}

Time Stream::Advance() {
  const Time now = Now();
  const auto progress = [&] {
    return state_->monitor().rows() + state_->pager().history().revision();
  };
  const uint64_t before = progress();
  state_->Advance(now);
  if (progress() == before) return now;
  v1::LogEntry entry;
  entry.set_now(ToNanos(now));
  journal_->Add(entry);
  return now;
}

void Stream::WhenSettled(Store::Waiter done, bool on_disk) {
  if (!on_disk && !(journal_ && journal_->logs())) return done(absl::OkStatus());
  if (!unusable_.ok() || (!journal_->behind() && awaiting_snapshot_.empty())) {
    return context_.store.WhenDurable(name_, std::move(done));
  }
  // All who come while the last snapshot is being written share the next.
  awaiting_snapshot_.push_back(std::move(done));
  if (awaiting_snapshot_.size() > 1) return;
  context_.store.WhenDurable(
      name_, [self = shared_from_this()](const absl::Status&) { self->Post(&Stream::Flush); });
}

void Stream::Flush() {
  if (unusable_.ok()) journal_->Flush();
  for (Store::Waiter& done : std::exchange(awaiting_snapshot_, {})) {
    context_.store.WhenDurable(name_, std::move(done));
  }
}

void Stream::FollowUp(Time now) {
  const uint64_t revision = state_->pager().history().revision();
  if (std::exchange(announced_, revision) < revision) {
    if (journal_->logs()) {
      // If the disk has failed, an alarm that may be repeated is better than none. If the stream
      // has left, its new owner tells what is true.
      WhenSettled([self = shared_from_this(), revision](const absl::Status& status) {
        if (!status.ok() && self->context_.store.is_shared()) return;
        self->Post([revision, durable = status.ok()](Stream& stream) {
          stream.Publish(revision, durable);
        });
      });
    } else {
      Publish(revision, false);
    }
  }
  // The timer takes the snapshots, so the answer to a change does not wait for one.
  std::optional<Time> due = state_->NextDue();
  if (const auto snapshot = journal_->NextDue()) due = std::min(*snapshot, due.value_or(*snapshot));
  // Each batch puts the stale time off. Waking too early is cheaper than following it.
  if (!due || (wake_time_ && *wake_time_ <= std::max(*due, now))) return;
  wake_time_ = due;
  timer_.Set(*due, [weak = weak_from_this()] {
    if (const auto self = weak.lock()) self->Post(&Stream::WakeUp);
  });
}

void Stream::WakeUp() {
  if (!unusable_.ok()) return;
  wake_time_.reset();
  const Time now = Advance();
  journal_->SnapshotIfDue(now);
  FollowUp(now);
}

void Stream::Publish(uint64_t revision, bool durable) {
  if (!unusable_.ok() || revision <= published_) return;
  const uint64_t first = std::exchange(published_, revision) + 1;
  if (durable) published_durably_ = revision;
  uint64_t sent = revision;
  for (const auto& listener : AllListeners()) {
    listener->OnEvents(*this, first, revision);
    sent = std::min(sent, listener->PagesSentUpTo(*this));
  }
  state_->MarkPagesSent(sent);
  for (uint64_t next = first; next <= revision; ++next) {
    if (const auto event = state_->pager().history().Event(next); event.ok())
      LogEvent(name_, *event);
  }
}

v1::StreamStatus Stream::Status() const {
  if (state_) return state_->Status();
  v1::StreamStatus status;
  status.set_name(name_);
  status.set_state(v1::STATE_DAMAGED);
  status.set_damage(std::string(unusable_.message()));
  return status;
}

void Stream::AddListener(const std::shared_ptr<Listener>& listener) {
  if (absl::IsNotFound(unusable_)) {
    listener->OnDeleted(*this);
  } else if (absl::IsAborted(unusable_)) {
    listener->OnReleased(*this);
  } else {
    listeners_.Add(listener);
  }
}

void Stream::MarkDeleted() {
  unusable_ = DeletedError();
  for (const auto& listener : AllListeners()) listener->OnDeleted(*this);
}

void Stream::Close() {
  if (!unusable_.ok()) return;
  unusable_ = ShutdownError();
  journal_->Close();
  // Waiting keeps the snapshots of many streams from piling up in memory.
  const auto stored = std::make_shared<std::promise<void>>();
  std::future<void> done = stored->get_future();
  WhenSettled([stored](const absl::Status&) { stored->set_value(); }, true);
  done.wait();
}

void Stream::Release() {
  if (absl::IsNotFound(unusable_)) return;
  if (unusable_.ok()) journal_->Close();
  unusable_ = MovedError();
  for (const auto& listener : AllListeners()) listener->OnReleased(*this);
}

std::vector<std::shared_ptr<Listener>> Stream::AllListeners() const {
  auto all = listeners_.Alive();
  for (auto& listener : context_.listeners.Alive()) all.push_back(std::move(listener));
  return all;
}

}  // namespace lockstep
