#include "service/cluster/restore.h"

#include <algorithm>
#include <map>
#include <set>

#include "service/base/invalid.h"
#include "service/base/quoting.h"
#include "service/cluster/delivery.h"
#include "service/cluster/owners.h"
#include "service/store/disk/disk_store.h"
#include "service/store/jetstream/bucket.h"
#include "service/store/jetstream/jetstream_store.h"
#include "service/streams/stream_state.h"

namespace lockstep {
namespace {

// Renewed with each stream.
constexpr std::chrono::minutes kPatience{1};
// The partition's owner takes it back if it has a stream to create or delete.
constexpr int kMostClaims = 5;
// Until they have read the table again, workers would say that the new streams do not exist.
constexpr std::chrono::seconds kWorkersNotice{1};

class Restorer {
 public:
  Restorer(const Store& from, const std::shared_ptr<jetstream::Broker>& broker,
           const jetstream::Topology& topology)
      : from_(from), broker_(*broker), to_(broker, topology, {}) {}

  absl::Status RestorePartition(size_t partition, std::set<std::string> names) {
    absl::Status status = absl::UnavailableError("");
    for (int claims = 0;
         claims < kMostClaims && absl::IsUnavailable(status) && !broker_.has_given_up(); ++claims) {
      status = AddStreams(partition, names);
      to_.DropPartition(partition);
    }
    status.Update(Disown(partition));
    return status;
  }

  const Restored& restored() const { return restored_; }

 private:
  // Takes each stream that it has dealt with out of `names`.
  absl::Status AddStreams(size_t partition, std::set<std::string>& names) {
    broker_.GiveUpAt(jetstream::Broker::Clock::now() + kPatience);
    const absl::StatusOr<std::vector<std::string>> existing = to_.ClaimPartition(partition);
    if (!existing.ok()) return existing.status();
    for (const std::string& name : *existing) {
      if (names.erase(name) > 0)
        restored_.left_out.push_back(Quoted(name) + " is already in the cluster");
    }
    for (; !names.empty(); names.erase(names.begin())) {
      if (absl::Status status = AddStream(*names.begin()); !status.ok()) return status;
    }
    return absl::OkStatus();
  }

  absl::Status AddStream(const std::string& name) {
    absl::StatusOr<StoredStream> stored = from_.Load(name, WithAlarmRows::kYes);
    const auto state = stored.ok() ? StreamState::Recover(name, *stored) : stored.status();
    if (!state.ok()) {
      restored_.left_out.push_back(Quoted(name) +
                                   " is damaged: " + std::string(state.status().message()));
      return absl::OkStatus();
    }
    broker_.GiveUpAt(jetstream::Broker::Clock::now() + kPatience);
    absl::Status status =
        MarkAsNotified(broker_, (*state)->id(), (*state)->pager().history().revision());
    if (status.ok()) status = PutStream(to_, name, *std::move(stored));
    if (status.ok()) ++restored_.streams;
    return status;
  }

  // Whoever takes the partition next reads it afresh.
  absl::Status Disown(size_t partition) {
    const jetstream::Bucket leases(broker_, jetstream::kLeaseBucket);
    return broker_.Retry([&] {
      v1::SavedOwners table;
      const absl::StatusOr<uint64_t> revision = leases.Get(kOwnersKey, table);
      if (!revision.ok() || OwnerOf(table, partition) == 0) return revision.status();
      table.set_owners(static_cast<int>(partition), 0);
      table.set_version(table.version() + 1);
      const absl::Status status = leases.Replace(kOwnersKey, *revision, table);
      return absl::IsAborted(status) ? absl::UnavailableError(status.message()) : status;
    });
  }

  const Store& from_;
  jetstream::Broker& broker_;
  jetstream::JetStreamStore to_;
  Restored restored_;
};

}  // namespace

absl::StatusOr<Restored> RestoreToCluster(const std::filesystem::path& folder,
                                          const v1::ClusterSettings& settings) {
  if (!Directory::HasDatabase(folder)) return Invalid("{} holds no backup", folder.string());
  const absl::StatusOr<std::unique_ptr<DiskStore>> from = DiskStore::Open({folder});
  if (!from.ok()) return from.status();
  const absl::StatusOr<std::vector<std::string>> names = (*from)->StreamNames();
  if (!names.ok()) return names.status();
  absl::StatusOr<std::shared_ptr<jetstream::Broker>> broker = jetstream::Broker::Connect(settings);
  if (!broker.ok()) return broker.status();
  const absl::StatusOr<jetstream::Topology> topology =
      jetstream::Topology::Open(**broker, settings);
  if (!topology.ok()) return topology.status();

  std::map<size_t, std::set<std::string>> by_partition;
  for (const std::string& name : *names) by_partition[jetstream::PartitionOf(name)].insert(name);
  Restorer restorer(**from, *broker, *topology);
  for (const auto& [partition, streams] : by_partition) {
    if (absl::Status status = restorer.RestorePartition(partition, streams); !status.ok())
      return status;
  }
  std::this_thread::sleep_for(kWorkersNotice);
  return restorer.restored();
}

}  // namespace lockstep
