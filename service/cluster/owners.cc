#include "service/cluster/owners.h"

#include <algorithm>

#include "service/store/jetstream/topology.h"

namespace lockstep {
namespace {

auto FindWorker(const v1::SavedOwners& table, uint64_t worker) {
  return std::ranges::find(table.workers(), worker, &v1::SavedOwners::Worker::id);
}

// Those of the workers with room differ by one at most. If there is one, the shares add up to all
// partitions.
size_t ShareOf(const v1::SavedOwners& table, uint64_t worker) {
  const auto limit = [](const v1::SavedOwners::Worker* one) -> size_t {
    return one->has_most_partitions() ? one->most_partitions() : jetstream::kPartitions;
  };
  std::vector workers(table.workers().pointer_begin(), table.workers().pointer_end());
  std::ranges::stable_sort(workers, {}, limit);
  size_t left = jetstream::kPartitions;
  for (size_t place = 0; place < workers.size(); ++place) {
    const size_t takers = workers.size() - place;
    const size_t share = std::min((left + takers - 1) / takers, limit(workers[place]));
    if (workers[place]->id() == worker) return share;
    left -= share;
  }
  return 0;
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

void SetFull(v1::SavedOwners& table, uint64_t worker, bool full) {
  for (v1::SavedOwners::Worker& one : *table.mutable_workers()) {
    if (one.id() != worker) continue;
    full ? one.set_most_partitions(std::ranges::count(table.owners(), worker))
         : one.clear_most_partitions();
  }
}

bool HasOtherWithRoom(const v1::SavedOwners& table, uint64_t worker) {
  return std::ranges::any_of(table.workers(), [&](const v1::SavedOwners::Worker& one) {
    return one.id() != worker && !one.has_most_partitions();
  });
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
