#include "service/cluster/cluster.h"

#include <spdlog/spdlog.h>

#include <optional>
#include <thread>
#include <utility>

#include "service/base/errors.h"
#include "service/base/invalid.h"
#include "service/base/time.h"
#include "service/cluster/delivery.h"
#include "service/cluster/inbox.h"
#include "service/cluster/membership.h"
#include "service/cluster/relay.h"
#include "service/cluster/shared_keys.h"
#include "service/store/directory.h"
#include "service/store/jetstream/versions.h"

namespace lockstep {
namespace {

using Clock = jetstream::Broker::Clock;

constexpr std::chrono::seconds kLongestJoin{2};
// Docker kills after ten.
constexpr std::chrono::seconds kLongestLeave{7};
constexpr std::chrono::milliseconds kLookAgain{10};
constexpr std::chrono::milliseconds kHousekeepingEvery{250};
constexpr std::chrono::seconds kRaiseReplicasEvery{30};
// A change to the tokens is answered once every worker has had the time to read it.
constexpr auto kKeysSpread = 3 * kHousekeepingEvery;
// Whoever serves it also does what only one worker should.
constexpr size_t kLeadingPartition = 0;

std::string Bracketed(const std::string& host) {
  return host.find(':') == std::string::npos ? host : "[" + host + "]";
}

absl::StatusOr<v1::SavedPeerKeys> GetOrCreatePeerKeys(jetstream::Broker& broker) {
  const TlsKeys tls = GenerateTlsKeys();
  v1::SavedPeerKeys keys;
  keys.set_certificate(tls.certificate);
  keys.set_key(tls.key);
  keys.set_secret(NewSecret());
  absl::Status status =
      jetstream::Bucket(broker, jetstream::kSettingsBucket).GetOrCreate("peers", keys);
  if (!status.ok()) return status;
  return keys;
}

}  // namespace

struct Cluster::Parts {
  v1::ClusterSettings settings;
  std::filesystem::path directory;
  std::shared_ptr<jetstream::Broker> broker;
  std::unique_ptr<jetstream::Broker> lease_broker;
  jetstream::Topology topology;
  // Whether the directory is a single server's.
  bool has_database;
  jetstream::JetStreamStore* store = nullptr;
  std::optional<Directory> lock;
  std::unique_ptr<SharedKeys> keys;
  bool shares_tokens = false;  // without keys

  Api* api = nullptr;
  std::string identity;
  std::unique_ptr<GrpcServer> peer_server;
  std::unique_ptr<Peers> peers;
  std::unique_ptr<PartitionManager> partitions;
  std::unique_ptr<Membership> membership;
  std::unique_ptr<Inbox> inbox;
  std::jthread housekeeping;
  // Each relayed call holds a copy.
  std::shared_ptr<void> relaying = std::make_shared<bool>();
};

absl::Status Cluster::Check(const v1::ClusterSettings& settings) {
  if (const std::string& peers = settings.peer_listen(); !peers.empty()) {
    if (const absl::Status status = Address::Parse(peers).status(); !status.ok())
      return ErrorAt("peer_listen", status);
  }
  return jetstream::Topology::Check(settings);
}

absl::StatusOr<std::unique_ptr<Cluster>> Cluster::Connect(const v1::ClusterSettings& settings,
                                                          const std::filesystem::path& directory) {
  absl::StatusOr<std::unique_ptr<jetstream::Broker>> broker = jetstream::Broker::Connect(settings);
  if (!broker.ok()) return broker.status();
  absl::StatusOr<std::unique_ptr<jetstream::Broker>> lease_broker =
      jetstream::Broker::Connect(settings);
  if (!lease_broker.ok()) return lease_broker.status();
  const absl::StatusOr<jetstream::Topology> topology =
      jetstream::Topology::Open(**broker, settings);
  if (!topology.ok()) return topology.status();
  const bool has_database = Directory::HasDatabase(directory);
  if (has_database)
    spdlog::warn("the streams in {} are not the cluster's; --restore copies them into it",
                 directory.string());
  return std::unique_ptr<Cluster>(new Cluster(
      std::make_unique<Parts>(Parts{settings, directory, *std::move(broker),
                                    *std::move(lease_broker), *topology, has_database})));
}

Cluster::Cluster(std::unique_ptr<Parts> parts) : parts_(std::move(parts)) {}
Cluster::~Cluster() = default;

std::unique_ptr<Store> Cluster::TakeStore() {
  auto store = std::make_unique<jetstream::JetStreamStore>(parts_->broker, parts_->topology,
                                                           parts_->directory);
  parts_->store = store.get();
  return store;
}

absl::Status Cluster::OpenKeys(const std::function<absl::Status()>& open) {
  if (parts_->has_database) {
    return Invalid(
        "{} is a single server's, whose keys the cluster's would replace; give another --data-dir",
        parts_->directory.string());
  }
  absl::StatusOr<Directory> lock = Directory::Lock(parts_->directory);
  if (!lock.ok()) return lock.status();
  parts_->lock = *std::move(lock);
  parts_->keys = std::make_unique<SharedKeys>(*parts_->broker, parts_->directory / kKeysFolder);
  return parts_->keys->Open(open);
}

absl::StatusOr<TokenStore> Cluster::OpenTokens() {
  const absl::StatusOr<bool> exist = SharedKeys::Exist(*parts_->broker);
  if (!exist.ok()) return exist.status();
  if (*exist)
    return Invalid(
        "the cluster uses TLS and tokens, so give --secure, or --insecure to do without");
  parts_->shares_tokens = true;
  return SharedTokens(*parts_->broker);
}

absl::StatusOr<std::unique_ptr<Bookmarks>> Cluster::OpenBookmarks(const std::string& target,
                                                                  Time now) {
  return OpenSharedBookmarks(*parts_->broker, target, now);
}

std::unique_ptr<Recipient> Cluster::AlarmSubjects() {
  return lockstep::AlarmSubjects(*parts_->broker);
}

absl::Status Cluster::Join(Api& api) {
  Parts& parts = *parts_;
  parts.api = &api;
  const absl::StatusOr<v1::SavedPeerKeys> keys = GetOrCreatePeerKeys(*parts.broker);
  if (!keys.ok()) return keys.status();
  parts.identity = keys->certificate();
  parts.partitions = std::make_unique<PartitionManager>(api, *parts.store);
  const absl::StatusOr<std::string> address = ListenForPeers(*keys);
  if (!address.ok()) return address.status();
  spdlog::info("other workers reach this one at {}", *address);

  parts.peers =
      std::make_unique<Peers>(jetstream::RandomId(), *keys, parts.peer_server->InProcessChannel());
  api.SetRouter([&parts](const Method& method, std::shared_ptr<Call> call) {
    RelayCall(*parts.api, *parts.peers, method, std::move(call), parts.relaying);
  });
  api.access().ShareThrough([&parts](const std::function<absl::Status()>& change) {
    absl::Status status;
    do {
      status = parts.keys ? parts.keys->Change(change) : change();
    } while (absl::IsAborted(status));
    if (status.ok()) std::this_thread::sleep_for(kKeysSpread);
    return status;
  });
  parts.membership = std::make_unique<Membership>(*parts.lease_broker, *parts.store,
                                                  *parts.partitions, *parts.peers, *address);
  parts.inbox = std::make_unique<Inbox>(
      api, *parts.broker, [&parts] { return parts.partitions->Serves(kLeadingPartition); });
  parts.housekeeping = std::jthread([this](const std::stop_token& stop) { RunHousekeeping(stop); });
  // In a small cluster, the first client is then served at once.
  for (const auto deadline = Clock::now() + kLongestJoin;
       !parts.partitions->is_settled() && Clock::now() < deadline;)
    std::this_thread::sleep_for(kLookAgain);
  return absl::OkStatus();
}

// Returns the address to give the others.
absl::StatusOr<std::string> Cluster::ListenForPeers(const v1::SavedPeerKeys& keys) {
  Parts& parts = *parts_;
  const absl::StatusOr<std::string> own_host = parts.broker->LocalHost();
  if (!own_host.ok()) return own_host.status();
  const Address own{Bracketed(*own_host)};
  const auto start = [&parts, secret = keys.secret()](const Method& method,
                                                      grpc::CallbackServerContext& context,
                                                      const Address& /*server*/) {
    absl::StatusOr<PeerCall> call = PeerCall::Read(context, secret);
    if (!call.ok()) return Refuse(call.status());
    const std::optional<uint64_t> version = call->owners_version;
    if (version && !parts.partitions->ServesAllOf(*version)) return Refuse(MovedError());
    return StartAdmitted(*parts.api, method, {std::move(call->caller), true}, context);
  };
  auto server =
      GrpcServer::Start(*parts.api, {Address::Parse(parts.settings.peer_listen()).value_or(own),
                                     TlsKeys{keys.certificate(), keys.key()}, start, false});
  if (!server.ok()) return server.status();
  parts.peer_server = *std::move(server);
  Address address = parts.peer_server->address();
  if (address.host == "0.0.0.0" || address.host == "[::]") address.host = own.host;
  return address.Text();
}

const std::string& Cluster::identity() const { return parts_->identity; }

GrpcServer::Starter Cluster::Starter() {
  return [&parts = *parts_](const Method& method, grpc::CallbackServerContext& context,
                            const Address& server) {
    if (IsUnary(method) || method.name() == "Backup")
      return StartCall(*parts.api, method, context, server);
    absl::StatusOr<Caller> caller = Admit(*parts.api, method, context, server);
    return caller.ok() ? StartRelay(*parts.api, *parts.peers, method, *std::move(caller), context)
                       : Refuse(caller.status());
  };
}

std::vector<MetricSample> Cluster::Metrics() const {
  uint64_t served = 0;
  for (size_t partition = 0; partition < jetstream::kPartitions; ++partition)
    served += parts_->partitions->Serves(partition) ? 1 : 0;
  return {{"lockstep_cluster_partitions", "Of the cluster's 256, those that this worker serves.",
           served},
          {"lockstep_subject_messages_total",
           "Messages from NATS subjects that it has given to streams.", parts_->inbox->taken()},
          {"lockstep_subject_rejections_total", "Those that it has set aside.",
           parts_->inbox->rejected()}};
}

void Cluster::RunHousekeeping(const std::stop_token& stop) {
  Parts& parts = *parts_;
  for (auto raise_time = Clock::now() + kRaiseReplicasEvery; !stop.stop_requested();
       std::this_thread::sleep_for(kHousekeepingEvery)) {
    if (parts.keys) parts.keys->Refresh([&] { return parts.api->access().Reload(); }).IgnoreError();
    if (parts.shares_tokens) parts.api->access().Reload().IgnoreError();
    if (Clock::now() < raise_time || !parts.partitions->Serves(kLeadingPartition)) continue;
    parts.topology.RaiseReplicas(*parts.broker);
    if (const absl::Status status = jetstream::CheckVersions(*parts.broker); !status.ok())
      spdlog::error("{}", std::string(status.message()));
    raise_time = Clock::now() + kRaiseReplicasEvery;
  }
}

void Cluster::BeginToLeave() {
  for (jetstream::Broker* broker : {parts_->broker.get(), parts_->lease_broker.get()})
    broker->GiveUpAt(Clock::now() + kLongestLeave);
  if (parts_->peers) parts_->peers->Close();
  parts_->housekeeping.request_stop();
}

void Cluster::Leave() {
  Parts& parts = *parts_;
  parts.inbox.reset();
  parts.housekeeping = {};
  parts.membership.reset();
  parts.peer_server.reset();
  parts.partitions.reset();
  while (parts.relaying.use_count() > 1) std::this_thread::sleep_for(kLookAgain);
}

}  // namespace lockstep
