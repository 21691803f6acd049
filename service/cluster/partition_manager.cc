#include "service/cluster/partition_manager.h"

#include <spdlog/spdlog.h>

#include <thread>
#include <utility>

namespace lockstep {
namespace {

// They mostly wait for the brokers.
constexpr size_t kPartitionThreads = 16;
constexpr std::chrono::milliseconds kLookAtOwnersAgain{50};
constexpr std::chrono::seconds kRestAfterFailure{1};
// Far enough under the limit that partitions do not go back and forth.
constexpr double kRoomyShare = 0.8;

}  // namespace

PartitionManager::PartitionManager(Api& api, jetstream::JetStreamStore& store)
    : api_(api), store_(store), workers_(kPartitionThreads) {
  while (slots_.size() < jetstream::kPartitions) slots_.emplace_back(workers_);
}

PartitionManager::~PartitionManager() {
  Follow(0, {}, {});
  workers_.Join();
}

void PartitionManager::Follow(uint64_t version, const Partitions& held,
                              const Partitions& releasing) {
  const std::lock_guard lock(mutex_);
  version_ = version;
  held_ = held;
  for (size_t partition = 0; partition < jetstream::kPartitions; ++partition)
    Want(partition, held[partition] && !releasing[partition]);
}

void PartitionManager::Want(size_t partition, bool wanted) {
  Slot& slot = slots_[partition];
  const bool has_failed = wanted && slot.moves == 0 && (!slot.serving || store_.IsLost(partition));
  if (std::exchange(slot.wanted, wanted) == wanted && !has_failed) return;
  slot.serving = false;
  store_.SetServing(partition, false);
  ++slot.moves;
  slot.strand.Post([this, partition] { Move(partition); });
}

bool PartitionManager::IsServed(size_t partition) const {
  return slots_[partition].serving && !store_.IsLost(partition) && store_.has_lease();
}

bool PartitionManager::ServesAll() const {
  for (size_t partition = 0; partition < jetstream::kPartitions; ++partition) {
    if (held_[partition] && !IsServed(partition)) return false;
  }
  return true;
}

bool PartitionManager::Serves(size_t partition) const {
  const std::lock_guard lock(mutex_);
  return IsServed(partition);
}

bool PartitionManager::ServesAllOf(uint64_t version) const {
  const std::lock_guard lock(mutex_);
  return version == version_ && ServesAll();
}

bool PartitionManager::is_settled() const {
  const std::lock_guard lock(mutex_);
  return held_.any() && ServesAll();
}

PartitionManager::Partitions PartitionManager::Unaffordable() const {
  const std::lock_guard lock(mutex_);
  Partitions partitions;
  for (size_t partition = 0; partition < jetstream::kPartitions; ++partition)
    partitions[partition] = slots_[partition].wanted && slots_[partition].unaffordable;
  return partitions;
}

bool PartitionManager::HasRoom() const {
  return static_cast<double>(ResidentBytes() >> 20) <
         kRoomyShare * static_cast<double>(api_.limiter().limits().max_memory_mib());
}

bool PartitionManager::HasReleased(size_t partition) const {
  const std::lock_guard lock(mutex_);
  return !slots_[partition].wanted && slots_[partition].moves == 0;
}

// What is in memory goes first even if the partition is wanted, since it may have had another
// owner.
void PartitionManager::Move(size_t partition) {
  api_.registry().Release(
      [&](const std::string& stream) { return jetstream::PartitionOf(stream) == partition; });
  store_.DropPartition(partition);
  const absl::Status taken = Take(partition);
  if (!taken.ok() && !absl::IsCancelled(taken)) {
    spdlog::error("cannot take the streams of partition {}: {}", partition,
                  std::string(taken.message()));
    std::this_thread::sleep_for(kRestAfterFailure);
  }
  const std::lock_guard lock(mutex_);
  Slot& slot = slots_[partition];
  slot.unaffordable = absl::IsResourceExhausted(taken);
  slot.serving = --slot.moves == 0 && taken.ok();
  store_.SetServing(partition, slot.serving);
}

absl::Status PartitionManager::Take(size_t partition) {
  if (absl::Status status = WaitForLease(partition); !status.ok()) return status;
  const absl::StatusOr<std::vector<std::string>> names = store_.ClaimPartition(partition);
  if (!names.ok() || names->empty()) return names.status();
  // Otherwise one worker too few would end them all, one after another.
  if (absl::Status status = api_.limiter().CheckMemory(0); !status.ok()) return status;
  for (const std::string& name : *names) {
    if (absl::Status status = WaitForLease(partition); !status.ok()) return status;
    const absl::StatusOr<StoredStream> stored = store_.ClaimStream(name);
    if (!stored.ok() && !absl::IsDataLoss(stored.status())) return stored.status();
    api_.registry().Adopt(name, stored);
  }
  return absl::OkStatus();
}

// A claim without a lease would be safe, but would shut out the rightful owner for a moment.
absl::Status PartitionManager::WaitForLease(size_t partition) const {
  for (;; std::this_thread::sleep_for(kLookAtOwnersAgain)) {
    const std::lock_guard lock(mutex_);
    if (!slots_[partition].wanted || slots_[partition].moves > 1) return absl::CancelledError();
    if (store_.has_lease()) return absl::OkStatus();
  }
}

}  // namespace lockstep
