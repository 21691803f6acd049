// Brings the partitions that this worker owns into memory, and releases those that it gives up.
#pragma once

#include <bitset>
#include <deque>
#include <mutex>

#include "service/server/api.h"
#include "service/store/jetstream/jetstream_store.h"

namespace lockstep {

// Thread-safe.
class PartitionManager {
 public:
  using Partitions = std::bitset<jetstream::kPartitions>;

  PartitionManager(Api& api, jetstream::JetStreamStore& store);
  // Waits for the moves in hand.
  ~PartitionManager();

  // Takes what a version of the table of owners gives this worker, less what it is giving up. It
  // returns at once. Repeat it: a partition that was lost is then read again.
  void Follow(uint64_t version, const Partitions& held, const Partitions& releasing);
  bool Serves(size_t partition) const;
  // Whether it follows this version, and serves all that it holds by it.
  bool ServesAllOf(uint64_t version) const;
  // Whether it holds partitions, and serves them all.
  bool is_settled() const;
  // Those that it wants, and has no memory for.
  Partitions Unaffordable() const;
  // Whether it is well under its limit of memory.
  bool HasRoom() const;
  // Whether it is not wanted, and all that was written to it is durable.
  bool HasReleased(size_t partition) const;

 private:
  struct Slot {
    explicit Slot(Workers& workers) : strand(workers) {}

    Strand strand;
    bool wanted = false;
    bool serving = false;
    bool unaffordable = false;
    size_t moves = 0;  // that are posted and not over
  };

  // These need the lock.
  void Want(size_t partition, bool wanted);
  bool IsServed(size_t partition) const;
  bool ServesAll() const;

  // On the partition's strand.
  void Move(size_t partition);
  absl::Status Take(size_t partition);
  absl::Status WaitForLease(size_t partition) const;

  Api& api_;
  jetstream::JetStreamStore& store_;
  Workers workers_;
  // Guards the members below.
  mutable std::mutex mutex_;
  std::deque<Slot> slots_;
  uint64_t version_ = 0;
  Partitions held_;
};

}  // namespace lockstep
