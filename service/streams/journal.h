// Gives the store what it needs to bring one stream back: a log entry for each change, and a
// snapshot whenever replaying them would take about as long as reading one.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "service/base/time.h"
#include "service/store/store.h"
#include "service/streams/stream_state.h"

namespace lockstep {

// Only for the stream's strand, but for durable_revision.
class Journal {
 public:
  // The state is as `stored` left it, or new.
  Journal(Store& store, std::string name, StreamState& state, const StoredStream& stored = {});

  bool logs() const { return state_.has_log() || traits_.needs_log; }
  // Follows a change to the state.
  void Add(const v1::LogEntry& entry);
  // Whether there are changes that the store has not been given, since there is no log.
  bool behind() const { return first_unlogged_.has_value(); }
  // When SnapshotIfDue next has something to do.
  std::optional<Time> NextDue() const;
  void SnapshotIfDue(Time now);
  void Flush();
  // Leaves nothing to lose, and no alarm to another version's replay.
  void Close();

  // These are for a stream without a log. They say how much is on disk.
  void MarkDurable(uint64_t writer, v1::Ack& ack) const;
  uint64_t durable_revision() const { return durable_->revision; }

 private:
  // For a stream without a log, as of its last snapshot on disk.
  struct Durable {
    // Guards rows and writers.
    std::mutex mutex;
    uint64_t rows = 0;
    Writers writers;
    std::atomic<uint64_t> revision = 0;
  };

  void Snapshot();
  void NoteWhenDurable();

  Store& store_;
  const StoreTraits traits_;
  const std::string name_;
  StreamState& state_;
  const std::shared_ptr<Durable> durable_ = std::make_shared<Durable>();
  uint64_t rows_;
  uint64_t snapshot_revision_;
  size_t snapshot_bytes_;
  Time earliest_snapshot_;
  std::optional<Time> renewal_;  // when the store gets a snapshot at the latest
  // Since the last snapshot:
  uint64_t entries_;
  size_t replay_bytes_ = 0;
  std::optional<Time> first_unlogged_;
  std::optional<Time> first_unlogged_event_;
};

}  // namespace lockstep
