// One stream in JetStream: a chain with its snapshot and log, and one with its alarm history.
#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <string>

#include "lockstep/v1/cluster.pb.h"
#include "service/store/jetstream/chain.h"
#include "service/store/record.h"

namespace lockstep {

void AddRecord(v1::SavedCommit& commit, Record record);

// Events and evidence are committed in the log, with the change that made them. They outlive it, so
// before each snapshot they are copied to the history, and the snapshot names the history's head.
// Only FindEvidence is thread-safe.
class StreamLog {
 public:
  StreamLog(Broker& broker, const Layout& layout, size_t partition, uint64_t id);

  uint64_t id() const { return id_; }

  // For one who does not own it.
  absl::StatusOr<StoredStream> Read(WithEvidence with_evidence);
  // Shuts out the former owner, and reads what it left.
  absl::StatusOr<StoredStream> Claim();
  absl::Status Commit(v1::SavedCommit commit);
  // After a claim or a commit that has succeeded: what removes the messages that are not needed.
  std::vector<Chain::Cleaning> TakeCleanings();
  absl::StatusOr<std::optional<std::string>> FindEvidence(uint64_t alarm_id) const;
  absl::Status Remove();

 private:
  absl::StatusOr<StoredStream> ReadFromHead(WithEvidence with_evidence);
  absl::Status Archive();
  void KeepForHistory(v1::SavedCommit& commit);

  const uint64_t id_;
  Chain log_;
  // Held to change these, and to read them from another thread.
  mutable std::mutex mutex_;
  Chain history_;
  v1::SavedCommit unarchived_;
};

}  // namespace lockstep
