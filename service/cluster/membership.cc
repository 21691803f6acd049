#include "service/cluster/membership.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <format>
#include <utility>

#include "service/base/wording.h"
#include "service/cluster/owners.h"

namespace lockstep {
namespace {

constexpr std::chrono::milliseconds kHeartbeatEvery{250};
constexpr int kHeartbeatsInLease = 16;
// A worker counts on less of its lease than the others grant it.
constexpr auto kSureLease = kHeartbeatEvery * 12;
constexpr std::chrono::seconds kLongestElection{8};
// A worker that has missed no more than this is trusted to watch those after it.
constexpr int kUsualMisses = 3;
// A key that is never rewritten costs the brokers memory for every renewal after it.
constexpr int kHeartbeatsPerRewrite = 2400;

std::string LeaseKey(uint64_t worker) { return std::format("lease.{:x}", worker); }

}  // namespace

Membership::Membership(jetstream::Broker& broker, jetstream::JetStreamStore& store,
                       PartitionManager& partitions, Peers& peers, std::string address)
    : broker_(broker),
      leases_(broker, jetstream::kLeaseBucket),
      store_(store),
      partitions_(partitions),
      peers_(peers),
      id_(peers.own_id()),
      address_(std::move(address)),
      thread_([this] { Run(); }) {}

Membership::~Membership() {
  leaving_ = true;
  thread_.join();
}

void Membership::Run() {
  while (!Heartbeat() && !broker_.has_given_up()) {
    WatchLease();
    std::this_thread::sleep_for(kHeartbeatEvery);
  }
  leases_.Remove(LeaseKey(id_)).IgnoreError();
}

// Calls can wait for an election. A worker that is cut off must send its clients to the others.
void Membership::WatchLease() {
  const jetstream::Broker::Clock::time_point now = jetstream::Broker::Clock::now();
  if (store_.has_lease()) {
    if (std::exchange(lapse_time_, std::nullopt)) spdlog::info("the lease is renewed");
    return;
  }
  if (!lapse_time_) {
    spdlog::warn("the lease cannot be renewed");
    lapse_time_ = now;
  }
  if (!broker_.is_connected() || now - *lapse_time_ > kLongestElection) peers_.CutOff();
}

bool Membership::Heartbeat() {
  const jetstream::Broker::Clock::time_point start = jetstream::Broker::Clock::now();
  v1::SavedOwners::Worker self;
  self.set_address(address_);
  if (!leases_.Put(LeaseKey(id_), self).ok()) return false;
  v1::SavedOwners table;
  const absl::StatusOr<uint64_t> revision = leases_.Get(kOwnersKey, table);
  if (!revision.ok()) return false;
  heartbeats_unchanged_ =
      std::exchange(revision_, *revision) == *revision ? heartbeats_unchanged_ + 1 : 0;
  Follow(table);
  store_.SetLeaseEnd(start + kSureLease);

  v1::SavedOwners next = table;
  const std::vector<uint64_t> lapsed = FindLapsed(table);
  for (const uint64_t worker : lapsed) RemoveWorker(next, worker);
  Revise(next);
  if (next.SerializeAsString() != table.SerializeAsString()) {
    next.set_version(table.version() + 1);
  } else if (heartbeats_unchanged_ < kHeartbeatsPerRewrite) {
    return !HasWorker(table, id_);
  }
  if (!leases_.Replace(kOwnersKey, *revision, next).ok()) return false;
  Follow(next);
  for (const uint64_t worker : lapsed) {
    spdlog::warn("the lease of worker {:x} has ended", worker);
    leases_.Remove(LeaseKey(worker)).IgnoreError();
  }
  return !HasWorker(next, id_);
}

void Membership::Follow(const v1::SavedOwners& table) {
  for (const size_t partition : Surplus(table, id_)) releasing_.set(partition);
  const PartitionManager::Partitions unaffordable = partitions_.Unaffordable();
  // The last worker with room stays so, since what is empty, or fits later, needs an owner.
  full_ = (unaffordable.any() || (full_ && !partitions_.HasRoom())) && HasOtherWithRoom(table, id_);
  if (full_) releasing_ |= unaffordable;
  PartitionManager::Partitions held;
  for (size_t partition = 0; partition < jetstream::kPartitions; ++partition)
    held[partition] = OwnerOf(table, partition) == id_;
  releasing_ = leaving_ ? held : held & releasing_;
  partitions_.Follow(table.version(), held, releasing_);
  peers_.Follow(table);
  if (HasWorker(table, id_) &&
      std::exchange(workers_, table.workers_size()) != table.workers_size())
    spdlog::info("the cluster has {}; this one is {:x}", Counted(workers_, "worker"), id_);
}

// It looks at the workers after it, in a ring, as far as the first that is alive.
std::vector<uint64_t> Membership::FindLapsed(const v1::SavedOwners& table) {
  std::vector<uint64_t> ring(table.workers_size());
  std::ranges::transform(table.workers(), ring.begin(), &v1::SavedOwners::Worker::id);
  std::rotate(ring.begin(), std::ranges::find(ring, id_), ring.end());
  std::erase(ring, id_);
  std::map<uint64_t, LeaseObservation> before = std::exchange(observations_, {});
  std::vector<uint64_t> lapsed;
  for (const uint64_t worker : ring) {
    v1::SavedOwners::Worker lease;
    const absl::StatusOr<uint64_t> revision = leases_.Get(LeaseKey(worker), lease);
    if (!revision.ok()) break;
    LeaseObservation& observation = observations_[worker] =
        before.try_emplace(worker, LeaseObservation{*revision}).first->second;
    observation = observation.revision == *revision
                      ? LeaseObservation{*revision, observation.missed + 1, observation.has_renewed}
                      : LeaseObservation{*revision, 0, true};
    if (observation.missed >= kHeartbeatsInLease) lapsed.push_back(worker);
    if (observation.has_renewed && observation.missed <= kUsualMisses) break;
  }
  return lapsed;
}

void Membership::Revise(v1::SavedOwners& table) {
  for (size_t partition = 0; partition < jetstream::kPartitions; ++partition) {
    if (releasing_[partition] && partitions_.HasReleased(partition))
      table.set_owners(static_cast<int>(partition), 0);
  }
  if (leaving_) {
    if (std::ranges::count(table.owners(), id_) == 0) RemoveWorker(table, id_);
    return;
  }
  if (!HasWorker(table, id_)) AddWorker(table, id_, address_);
  SetFull(table, id_, full_);
  // What it has just given up must be seen to be gone before it can be taken again.
  if (releasing_.none()) TakeShare(table, id_);
}

}  // namespace lockstep
