#include "service/cluster/owners.h"

#include <algorithm>

#include "service/store/jetstream/topology.h"

namespace lockstep {
namespace {

auto FindWorker(const v1::SavedOwners& table, uint64_t worker) {
  return std::ranges::find(table.workers(), worker, &v1::SavedOwners::Worker::id);
}

// The shares add up to all partitions, and differ by one at most.
size_t ShareOf(const v1::SavedOwners& table, uint64_t worker) {
  if (!HasWorker(table, worker)) return 0;
  const auto place = static_cast<size_t>(FindWorker(table, worker) - table.workers().begin());
  const auto workers = static_cast<size_t>(table.workers_size());
  return jetstream::kPartitions / workers + (place < jetstream::kPartitions % workers ? 1 : 0);
}

}  // namespace

bool HasWorker(const v1::SavedOwners& table, uint64_t worker) {
  return FindWorker(table, worker) != table.workers().end();
}

void AddWorker(v1::SavedOwners& table, uint64_t worker, const std::string& address) {
  v1::SavedOwners::Worker& added = *table.add_workers();
  added.set_id(worker);
  added.set_address(address);
  table.mutable_owners()->Resize(jetstream::kPartitions, 0);
}

void RemoveWorker(v1::SavedOwners& table, uint64_t worker) {
  if (HasWorker(table, worker)) table.mutable_workers()->erase(FindWorker(table, worker));
  std::ranges::replace(*table.mutable_owners(), worker, 0);
}

uint64_t OwnerOf(const v1::SavedOwners& table, size_t partition) {
  return std::cmp_less(partition, table.owners_size()) ? table.owners(static_cast<int>(partition))
                                                       : 0;
}

void TakeShare(v1::SavedOwners& table, uint64_t worker) {
  const size_t share = ShareOf(table, worker);
  size_t held = std::ranges::count(table.owners(), worker);
  for (uint64_t& owner : *table.mutable_owners()) {
    if (owner != 0 || held >= share) continue;
    owner = worker;
    ++held;
  }
}

std::vector<size_t> Surplus(const v1::SavedOwners& table, uint64_t worker) {
  const size_t share = ShareOf(table, worker);
  std::vector<size_t> surplus;
  for (size_t partition = 0, held = 0; partition < jetstream::kPartitions; ++partition) {
    if (OwnerOf(table, partition) == worker && ++held > share) surplus.push_back(partition);
  }
  return surplus;
}

}  // namespace lockstep
