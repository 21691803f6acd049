#include "service/store/jetstream/topology.h"

#include <libdeflate.h>
#include <spdlog/spdlog.h>

#include <format>
#include <vector>

#include "lockstep/v1/cluster.pb.h"
#include "service/base/errors.h"
#include "service/base/invalid.h"
#include "service/base/wording.h"
#include "service/store/jetstream/bucket.h"
#include "service/store/jetstream/versions.h"

namespace lockstep::jetstream {
namespace {

constexpr uint32_t kFormatVersion = 1;
constexpr uint64_t kDefaultShards = 4;
constexpr int kReplicas = 3;
// For brokers that are starting: to elect a leader, and then for the third to join.
constexpr std::chrono::seconds kWaitForJetStream{30};
constexpr std::chrono::seconds kWaitForThird{5};
constexpr std::chrono::hours kWeek{7 * 24};
constexpr int64_t kMostKeptForUsers = int64_t{256} << 20;
// Producers must not fill the brokers, or no worker could renew its lease and empty them.
constexpr int64_t kMostWaiting = int64_t{512} << 20;
// For an account that demands a limit on each JetStream stream, and has none of its own.
constexpr int64_t kAssumedStore = int64_t{8} << 30;
constexpr int64_t kLeastBytes = int64_t{1} << 20;
constexpr char kHistoryStream[] = "LOCKSTEP_HISTORY";

std::string LogStream(size_t shard) { return std::format("LOCKSTEP_LOG_{}", shard); }

// What Lockstep may use of an account. It takes at most 3/4 of a limit, for three copies.
struct Allowance {
  // For a JetStream stream that users see.
  int64_t Public(int64_t wanted, int64_t parts) const {
    return limits.store_bytes > 0 ? std::min(wanted, Part(parts)) : wanted;
  }
  // One that is full refuses writes, so it has no limit unless the account demands one.
  int64_t Private(int64_t parts) const { return limits.needs_max_bytes ? Part(parts) : -1; }
  int64_t Part(int64_t parts) const {
    return (limits.store_bytes > 0 ? limits.store_bytes / kReplicas : kAssumedStore) / parts;
  }

  Broker::AccountLimits limits;
};

StreamSpec BucketSpec(const char* name, const Allowance& allowance) {
  StreamSpec spec = Bucket::SpecFor(name);
  spec.max_bytes = allowance.Private(64);
  return spec;
}

// Logs have JetStream streams of their own. A message that lasts, among many that do not, costs the
// brokers memory for each one that is removed after it.
std::vector<StreamSpec> StreamSpecs(size_t shards, const Allowance& allowance) {
  const auto all = [](const char* prefix) { return prefix + std::string(">"); };
  const int64_t kept = allowance.Public(kMostKeptForUsers, 32);
  std::vector<StreamSpec> specs = {BucketSpec(kSettingsBucket, allowance),
                                   BucketSpec(kLeaseBucket, allowance),
                                   {kHistoryStream,
                                    {"lockstep-store.history.*", "lockstep-store.catalog.*"},
                                    StreamSpec::kPrivate,
                                    allowance.Private(4)}};
  for (size_t shard = 0; shard < shards; ++shard) {
    specs.push_back({LogStream(shard),
                     {std::format("lockstep-store.log.{}.*", shard)},
                     StreamSpec::kPrivate,
                     allowance.Private(3 * static_cast<int64_t>(shards))});
  }
  specs.insert(specs.end(),
               {{kInboxStream,
                 {all(kRowsPrefix), all(kBatchPrefix), all(kValuePrefix)},
                 StreamSpec::kPublic,
                 allowance.Public(kMostWaiting, 16)},
                {"LOCKSTEP_ALARMS", {all(kAlarmsPrefix)}, StreamSpec::kPublic, kept, kWeek},
                {"LOCKSTEP_REJECTED", {kRejectedSubject}, StreamSpec::kPublic, kept, kWeek}});
  return specs;
}

// Asks for less room until the brokers have it.
absl::Status DeclareToFit(Broker& broker, StreamSpec spec, int replicas) {
  for (;; spec.max_bytes /= 2) {
    absl::Status status = broker.Retry([&] { return broker.Declare(spec, replicas); },
                                       Broker::Clock::now() + kWaitForJetStream);
    if (!absl::IsOutOfRange(status) || spec.max_bytes < 2 * kLeastBytes) return status;
  }
}

// Lowers `replicas` to what the brokers can hold.
absl::Status Declare(Broker& broker, const StreamSpec& spec, int& replicas) {
  // One that is there may be short of a broker for now, which must not stop a worker.
  if (broker.InfoOf(spec.name).ok()) return absl::OkStatus();
  absl::Status status = DeclareToFit(broker, spec, replicas);
  for (const auto deadline = Broker::Clock::now() + kWaitForThird;
       absl::IsResourceExhausted(status) && Broker::Clock::now() < deadline;
       status = DeclareToFit(broker, spec, replicas)) {
    std::this_thread::sleep_for(std::chrono::milliseconds(250));
  }
  while (replicas > 1 && (absl::IsResourceExhausted(status) || absl::IsUnimplemented(status))) {
    replicas = absl::IsUnimplemented(status) ? 1 : replicas - 1;
    status = DeclareToFit(broker, spec, replicas);
  }
  return status.ok() ? status : ErrorAt("cannot create " + spec.name, status);
}

absl::StatusOr<Allowance> WaitForAllowance(Broker& broker) {
  absl::StatusOr<Broker::AccountLimits> limits = broker.Limits();
  if (!limits.ok()) {
    spdlog::info("waiting: {}", std::string(limits.status().message()));
    limits =
        broker.Retry([&] { return broker.Limits(); }, Broker::Clock::now() + kWaitForJetStream);
  }
  if (!limits.ok()) return limits.status();
  return Allowance{*limits};
}

}  // namespace

// A CRC is linear, so without the product names that differ in one digit would fall in patterns.
size_t PartitionOf(std::string_view stream) {
  const uint32_t hash = libdeflate_crc32(0, stream.data(), stream.size()) * 0x9E3779B1U;
  return uint64_t{hash} * kPartitions >> 32;
}

absl::Status Topology::Check(const v1::ClusterSettings& settings) {
  if (settings.has_nats_shards() &&
      (settings.nats_shards() < 1 || settings.nats_shards() > kPartitions))
    return Invalid("--nats-shards must be from 1 to {}, not {}", kPartitions,
                   settings.nats_shards());
  return Broker::Check(settings);
}

absl::StatusOr<Topology> Topology::Open(Broker& broker, const v1::ClusterSettings& settings) {
  const absl::StatusOr<Allowance> allowance = WaitForAllowance(broker);
  if (!allowance.ok()) return allowance.status();
  int replicas = kReplicas;
  const StreamSpec first = BucketSpec(kSettingsBucket, *allowance);
  absl::Status status = CheckVersions(broker);
  if (status.ok()) status = Declare(broker, first, replicas);
  if (!status.ok()) return status;
  v1::SavedCluster cluster;
  cluster.set_version(kFormatVersion);
  cluster.set_shards(settings.has_nats_shards() ? settings.nats_shards() : kDefaultShards);
  status = Bucket(broker, kSettingsBucket).GetOrCreate("cluster", cluster, kWaitForJetStream);
  if (!status.ok()) return status;
  if (cluster.version() > kFormatVersion || cluster.shards() == 0) {
    return absl::FailedPreconditionError(
        std::format("the cluster has format version {}, and this Lockstep reads up to {}",
                    cluster.version(), kFormatVersion));
  }
  if (settings.has_nats_shards() && settings.nats_shards() != cluster.shards())
    spdlog::warn("--nats-shards has no effect: the cluster was made with {}", cluster.shards());
  for (const StreamSpec& spec : StreamSpecs(cluster.shards(), *allowance)) {
    if (status = Declare(broker, spec, replicas); !status.ok()) return status;
  }
  replicas = broker.InfoOf(first.name).value_or(Broker::StreamInfo{.replicas = replicas}).replicas;
  spdlog::log(replicas < kReplicas ? spdlog::level::warn : spdlog::level::info,
              "keeping streams in JetStream, on {}", Counted(replicas, "broker"));
  return Topology(cluster.shards());
}

void Topology::RaiseReplicas(Broker& broker) const {
  for (const StreamSpec& spec : StreamSpecs(shards_, {})) {
    // A JetStream stream that is gone is not made again here, which would hide the loss. One with a
    // single copy is on a lone broker, which would take any number without a word.
    if (broker.InfoOf(spec.name).value_or(Broker::StreamInfo{}).replicas < 2 ||
        !broker.Declare(spec, kReplicas).ok())
      return;
  }
}

Location Topology::Log(size_t partition, uint64_t id) const {
  const size_t shard = partition % shards_;
  return {LogStream(shard), std::format("lockstep-store.log.{}.{:x}", shard, id)};
}

Location Topology::History(uint64_t id) {
  return {kHistoryStream, std::format("lockstep-store.history.{:x}", id)};
}

Location Topology::Catalog(size_t partition) {
  return {kHistoryStream, std::format("lockstep-store.catalog.{}", partition)};
}

}  // namespace lockstep::jetstream
