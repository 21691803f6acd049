#include "service/streams/journal.h"

#include <absl/time/clock.h>

#include <algorithm>
#include <utility>

#include "service/ingest/time_rules.h"
#include "service/streams/limiter.h"

namespace lockstep {
namespace {

// A busy stream rests between snapshots for this long, and for this many times what one takes.
constexpr int64_t kShortestRest = kNanosPerSecond / 4;
constexpr int64_t kRestPerSnapshotTime = 20;
// Replicating a snapshot costs far more than taking it.
constexpr int64_t kShortestSharedRest = kNanosPerSecond;
constexpr int64_t kLongestUnlogged = 30 * kNanosPerSecond;
// The snapshot that an event calls for waits this long, or it would take the core that delivers it.
constexpr int64_t kEventHeadStart = kNanosPerSecond / 200;
// Brokers keep track of every message that was removed after their oldest, so none may grow old.
constexpr int64_t kRenewEvery = 15 * kNanosPerMinute;
// Snapshots are put off while this much of other streams' is waiting for the disk.
constexpr size_t kMostWaitingBytes = size_t{32} << 20;

// What an entry costs to store and replay, besides its bytes. Brokers take a round trip for each.
size_t EntryOverhead(const Store& store) { return store.is_shared() ? 4096 : 256; }

}  // namespace

Journal::Journal(Store& store, std::string name, StreamState& state, const StoredStream& stored)
    : store_(store),
      name_(std::move(name)),
      state_(state),
      rows_(state.monitor().rows()),
      // After a replay it is not known, so the next Close takes a snapshot.
      snapshot_revision_(stored.log.size() > 1 ? 0 : state.desk().history().revision()),
      snapshot_bytes_(stored.snapshot.empty() ? StreamBytes(state.monitor().config())
                                              : stored.snapshot.size()),
      // Streams that came together are renewed apart.
      renewal_(absl::GetCurrentTimeNanos() +
               static_cast<int64_t>(std::hash<std::string>()(name_) % kRenewEvery)),
      entries_(stored.log.size()) {
  for (const std::string& entry : stored.log) replay_bytes_ += entry.size() + EntryOverhead(store_);
  NoteWhenDurable();
}

void Journal::Add(const v1::LogEntry& entry) {
  const uint64_t new_rows = state_.monitor().rows() - std::exchange(rows_, state_.monitor().rows());
  const size_t values = new_rows * state_.monitor().config().channels_size();
  replay_bytes_ += std::max(entry.ByteSizeLong(), values * sizeof(double)) + EntryOverhead(store_);
  if (!first_unlogged_ && (logs() || entry.has_create() || entry.has_restart())) {
    std::vector<Record> records = state_.TakeNewRecords();
    for (const Record& record : records) replay_bytes_ += record.bytes.size();
    records.push_back({Record::kLogEntry, ++entries_, entry.SerializeAsString()});
    store_.Append(name_, std::move(records));
    // Replaying it would cost as much as a snapshot.
    if (entry.has_update()) replay_bytes_ += snapshot_bytes_;
  } else if (!first_unlogged_) {
    first_unlogged_ = entry.now();
  }
  if (first_unlogged_ && !first_unlogged_event_ &&
      state_.desk().history().revision() > snapshot_revision_) {
    first_unlogged_event_ = entry.now();
  }
}

std::optional<int64_t> Journal::NextDue() const {
  if (first_unlogged_event_)
    return std::max(earliest_snapshot_, *first_unlogged_event_ + kEventHeadStart);
  if (replay_bytes_ >= snapshot_bytes_) return earliest_snapshot_;
  if (store_.is_shared()) return std::max(earliest_snapshot_, renewal_);
  if (!first_unlogged_) return std::nullopt;
  return std::max(earliest_snapshot_, *first_unlogged_ + kLongestUnlogged);
}

void Journal::SnapshotIfDue(int64_t now) {
  if (const std::optional<int64_t> due = NextDue(); !due || *due > now) return;
  if (store_.snapshot_bytes() < kMostWaitingBytes && store_.CheckWritable().ok()) return Snapshot();
  earliest_snapshot_ = now + kShortestRest;
}

void Journal::Flush() {
  if (first_unlogged_) Snapshot();
}

void Journal::Close() {
  Flush();
  if (state_.desk().history().revision() > snapshot_revision_) Snapshot();
}

void Journal::Snapshot() {
  const int64_t start = absl::GetCurrentTimeNanos();
  std::string snapshot = state_.Save();
  const int64_t end = absl::GetCurrentTimeNanos();
  earliest_snapshot_ = end + std::max(store_.is_shared() ? kShortestSharedRest : kShortestRest,
                                      kRestPerSnapshotTime * (end - start));
  renewal_ = end + kRenewEvery;
  snapshot_bytes_ = snapshot.size();
  snapshot_revision_ = state_.desk().history().revision();
  entries_ = replay_bytes_ = 0;
  first_unlogged_.reset();
  first_unlogged_event_.reset();
  store_.Snapshot(name_, std::move(snapshot), state_.TakeNewRecords(), state_.TakeDroppedEvents());
  NoteWhenDurable();
}

void Journal::NoteWhenDurable() {
  if (logs()) return;
  store_.WhenDurable(name_,
                     [durable = durable_, rows = rows_, writers = state_.writers(),
                      revision = state_.desk().history().revision()](const absl::Status& status) {
                       if (!status.ok()) return;
                       const std::lock_guard lock(durable->mutex);
                       durable->rows = rows;
                       durable->writers = writers;
                       durable->revision = revision;
                     });
}

void Journal::MarkDurable(uint64_t writer, v1::Ack& ack) const {
  const std::lock_guard lock(durable_->mutex);
  const v1::Ack* durable = durable_->writers.Find(writer);
  ack.set_durable_rows(durable_->rows);
  ack.set_durable_batches(durable != nullptr ? durable->batches() : 0);
}

}  // namespace lockstep
