// One stream in JetStream: a chain with its snapshot and log, and one with its alarm history.
#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <string>

#include "lockstep/v1/cluster.pb.h"
#include "service/store/jetstream/chain.h"
#include "service/store/record.h"

namespace lockstep::jetstream {

void AddRecord(v1::SavedCommit& commit, Record record);

// Events and alarm rows are committed in the log, with the change that made them. They outlive it,
// so before each snapshot they are copied to the history, and the snapshot names the history's
// head. Only FindAlarmRows is thread-safe.
class StreamLog {
 public:
  StreamLog(Broker& broker, const Topology& topology, size_t partition, uint64_t id);

  uint64_t id() const { return id_; }

  // For one who does not own it.
  absl::StatusOr<StoredStream> Read(WithAlarmRows with_alarm_rows);
  // Shuts out the former owner, and reads what it left.
  absl::StatusOr<StoredStream> Claim();
  absl::Status Commit(v1::SavedCommit commit);
  // After a claim or a commit that has succeeded: what removes the messages that are not needed.
  std::vector<Chain::Cleanup> TakeCleanups();
  absl::StatusOr<std::optional<std::string>> FindAlarmRows(uint64_t alarm_id) const;
  absl::Status Remove();

 private:
  absl::StatusOr<StoredStream> ReadFromHead(WithAlarmRows with_alarm_rows);
  absl::Status MoveToHistory();
  void KeepForHistory(v1::SavedCommit& commit);

  const uint64_t id_;
  Chain log_;
  // Guards changes to the members below, and reads of them from another thread.
  mutable std::mutex mutex_;
  Chain history_;
  v1::SavedCommit unarchived_;
};

}  // namespace lockstep::jetstream
