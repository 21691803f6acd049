#include "service/streams/journal.h"

#include <algorithm>
#include <utility>

#include "service/base/time.h"
#include "service/streams/limiter.h"

namespace lockstep {
namespace {

// A busy stream rests between snapshots for this many times what one takes.
constexpr int kRestPerSnapshotTime = 20;
constexpr Duration kLongestUnlogged = 30s;
// The snapshot that an event calls for waits this long, or it would take the core that delivers it.
constexpr Duration kEventHeadStart = 5ms;
// Snapshots are put off while this much of other streams' is waiting for the disk.
constexpr size_t kMostWaitingBytes = size_t{32} << 20;
constexpr Duration kPutOffFor = 250ms;

// Streams that came together are renewed apart.
std::optional<Time> FirstRenewal(const StoreTraits& traits, const std::string& stream) {
  if (!traits.renew_every) return std::nullopt;
  return Now() + Duration(std::hash<std::string>()(stream) % traits.renew_every->count());
}

}  // namespace

Journal::Journal(Store& store, std::string name, StreamState& state, const StoredStream& stored)
    : store_(store),
      traits_(store.traits()),
      name_(std::move(name)),
      state_(state),
      rows_(state.monitor().rows()),
      // After a replay it is not known, so the next Close takes a snapshot.
      snapshot_revision_(stored.log.size() > 1 ? 0 : state.pager().history().revision()),
      snapshot_bytes_(stored.snapshot.empty() ? StreamBytes(state.monitor().config())
                                              : stored.snapshot.size()),
      renewal_(FirstRenewal(traits_, name_)),
      entries_(stored.log.size()) {
  for (const std::string& entry : stored.log)
    replay_bytes_ += entry.size() + traits_.entry_overhead;
  NoteWhenDurable();
}

void Journal::Add(const v1::LogEntry& entry) {
  const uint64_t new_rows = state_.monitor().rows() - std::exchange(rows_, state_.monitor().rows());
  const size_t values = new_rows * state_.monitor().config().channels_size();
  replay_bytes_ += std::max(entry.ByteSizeLong(), values * sizeof(double)) + traits_.entry_overhead;
  if (!first_unlogged_ && (logs() || entry.has_create() || entry.has_restart())) {
    std::vector<Record> records = state_.TakeNewRecords();
    for (const Record& record : records) replay_bytes_ += record.bytes.size();
    records.push_back({Record::kLogEntry, ++entries_, entry.SerializeAsString()});
    store_.Append(name_, std::move(records));
    // Replaying it would cost as much as a snapshot.
    if (entry.has_update()) replay_bytes_ += snapshot_bytes_;
  } else if (!first_unlogged_) {
    first_unlogged_ = FromNanos(entry.now());
  }
  if (first_unlogged_ && !first_unlogged_event_ &&
      state_.pager().history().revision() > snapshot_revision_) {
    first_unlogged_event_ = FromNanos(entry.now());
  }
}

std::optional<Time> Journal::NextDue() const {
  if (first_unlogged_event_)
    return std::max(earliest_snapshot_, *first_unlogged_event_ + kEventHeadStart);
  if (replay_bytes_ >= snapshot_bytes_) return earliest_snapshot_;
  if (renewal_) return std::max(earliest_snapshot_, *renewal_);
  if (!first_unlogged_) return std::nullopt;
  return std::max(earliest_snapshot_, *first_unlogged_ + kLongestUnlogged);
}

void Journal::SnapshotIfDue(Time now) {
  if (const std::optional<Time> due = NextDue(); !due || *due > now) return;
  if (store_.snapshot_bytes() < kMostWaitingBytes && store_.CheckWritable().ok()) return Snapshot();
  earliest_snapshot_ = now + kPutOffFor;
}

void Journal::Flush() {
  if (first_unlogged_) Snapshot();
}

void Journal::Close() {
  Flush();
  if (state_.pager().history().revision() > snapshot_revision_) Snapshot();
}

void Journal::Snapshot() {
  const Time start = Now();
  std::string snapshot = state_.Save();
  const Time end = Now();
  earliest_snapshot_ = end + std::max(traits_.shortest_rest, kRestPerSnapshotTime * (end - start));
  if (traits_.renew_every) renewal_ = end + *traits_.renew_every;
  snapshot_bytes_ = snapshot.size();
  snapshot_revision_ = state_.pager().history().revision();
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
                      revision = state_.pager().history().revision()](const absl::Status& status) {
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
