#include "service/store/jetstream/layout.h"

#include <libdeflate.h>
#include <spdlog/spdlog.h>

#include <format>
#include <vector>

#include "lockstep/v1/cluster.pb.h"
#include "service/base/message.h"
#include "service/store/jetstream/bucket.h"

namespace lockstep {
namespace {

constexpr uint32_t kFormatVersion = 1;
constexpr uint64_t kDefaultShards = 4;
constexpr int kCopies = 3;
// For brokers that are starting: to elect a leader, and then for the third to join.
constexpr std::chrono::seconds kWaitForJetStream{30};
constexpr std::chrono::seconds kWaitForThird{5};
constexpr std::chrono::hours kWeek{7 * 24};
constexpr int64_t kMostKeptForUsers = int64_t{256} << 20;
// Producers must not fill the brokers, or no worker could renew its lease and empty them.
constexpr int64_t kMostWaiting = int64_t{512} << 20;
constexpr char kHistoryShelf[] = "LOCKSTEP_HISTORY";

std::string LogShelf(size_t shard) { return std::format("LOCKSTEP_LOG_{}", shard); }

// Logs have shelves of their own. A message that lasts, among many that do not, costs the brokers
// memory for each one that is removed after it.
std::vector<Shelf> Shelves(size_t shards) {
  const auto all = [](const char* prefix) { return prefix + std::string(">"); };
  std::vector<Shelf> shelves = {
      Bucket::ShelfFor(kSettingsBucket),
      Bucket::ShelfFor(kLeaseBucket),
      {kHistoryShelf, {"lockstep-store.history.*", "lockstep-store.catalog.*"}},
      {kInboxShelf,
       {all(kRowsPrefix), all(kBatchPrefix), all(kValuePrefix)},
       Shelf::kPublic,
       kMostWaiting},
      {"LOCKSTEP_ALARMS", {all(kAlarmsPrefix)}, Shelf::kPublic, kMostKeptForUsers, kWeek},
      {"LOCKSTEP_REJECTED", {kRejectedSubject}, Shelf::kPublic, kMostKeptForUsers, kWeek}};
  for (size_t shard = 0; shard < shards; ++shard)
    shelves.push_back({LogShelf(shard), {std::format("lockstep-store.log.{}.*", shard)}});
  return shelves;
}

// Lowers `copies` to what the brokers can hold.
absl::Status Declare(Broker& broker, const Shelf& shelf, int& copies) {
  const auto declare = [&](int count) {
    return broker.Persevere([&] { return broker.Declare(shelf, count); },
                            Broker::Clock::now() + kWaitForJetStream);
  };
  // One that is there may be short of a broker for now, which must not stop a worker.
  const absl::Status found = broker.StateOf(shelf.name).status();
  if (found.ok()) return absl::OkStatus();
  if (absl::IsUnavailable(found)) spdlog::info("waiting: {}", std::string(found.message()));
  absl::Status status = declare(copies);
  for (const auto deadline = Broker::Clock::now() + kWaitForThird;
       absl::IsResourceExhausted(status) && Broker::Clock::now() < deadline;
       status = declare(copies)) {
    std::this_thread::sleep_for(std::chrono::milliseconds(250));
  }
  while (copies > 1 && (absl::IsResourceExhausted(status) || absl::IsUnimplemented(status))) {
    copies = absl::IsUnimplemented(status) ? 1 : copies - 1;
    status = declare(copies);
  }
  return status.ok() ? status : ErrorAt("cannot create " + shelf.name, status);
}

}  // namespace

// A CRC is linear, so without the product names that differ in one digit would fall in patterns.
size_t PartitionOf(std::string_view stream) {
  const uint32_t hash = libdeflate_crc32(0, stream.data(), stream.size()) * 0x9E3779B1U;
  return uint64_t{hash} * kPartitions >> 32;
}

absl::Status Layout::Check(const v1::ClusterSettings& settings) {
  if (settings.has_nats_shards() &&
      (settings.nats_shards() < 1 || settings.nats_shards() > kPartitions))
    return Invalid("--nats-shards must be from 1 to {}, not {}", kPartitions,
                   settings.nats_shards());
  return Broker::Check(settings);
}

absl::StatusOr<Layout> Layout::Open(Broker& broker, const v1::ClusterSettings& settings) {
  int copies = kCopies;
  const Shelf first = Bucket::ShelfFor(kSettingsBucket);
  absl::Status status = Declare(broker, first, copies);
  if (!status.ok()) return status;
  v1::SavedCluster cluster;
  cluster.set_version(kFormatVersion);
  cluster.set_shards(settings.has_nats_shards() ? settings.nats_shards() : kDefaultShards);
  status =
      broker.Persevere([&] { return Bucket(broker, kSettingsBucket).Agree("cluster", cluster); },
                       Broker::Clock::now() + kWaitForJetStream);
  if (!status.ok()) return status;
  if (cluster.version() > kFormatVersion || cluster.shards() == 0) {
    return absl::FailedPreconditionError(
        std::format("the cluster has format version {}, and this Lockstep reads up to {}",
                    cluster.version(), kFormatVersion));
  }
  if (settings.has_nats_shards() && settings.nats_shards() != cluster.shards())
    spdlog::warn("--nats-shards has no effect: the cluster was made with {}", cluster.shards());
  for (const Shelf& shelf : Shelves(cluster.shards())) {
    if (status = Declare(broker, shelf, copies); !status.ok()) return status;
  }
  copies = broker.StateOf(first.name).value_or(Broker::ShelfState{.copies = copies}).copies;
  spdlog::log(copies < kCopies ? spdlog::level::warn : spdlog::level::info,
              "keeping streams in JetStream, on {}", Counted(copies, "broker"));
  return Layout(cluster.shards());
}

void Layout::RaiseCopies(Broker& broker) const {
  for (const Shelf& shelf : Shelves(shards_)) {
    // A shelf that is gone is not made again here, which would hide the loss. One with a single
    // copy is on a lone broker, which would take any number without a word.
    if (broker.StateOf(shelf.name).value_or(Broker::ShelfState{}).copies < 2 ||
        !broker.Declare(shelf, kCopies).ok())
      return;
  }
}

Place Layout::Log(size_t partition, uint64_t id) const {
  const size_t shard = partition % shards_;
  return {LogShelf(shard), std::format("lockstep-store.log.{}.{:x}", shard, id)};
}

Place Layout::History(uint64_t id) {
  return {kHistoryShelf, std::format("lockstep-store.history.{:x}", id)};
}

Place Layout::Catalog(size_t partition) {
  return {kHistoryShelf, std::format("lockstep-store.catalog.{}", partition)};
}

}  // namespace lockstep
