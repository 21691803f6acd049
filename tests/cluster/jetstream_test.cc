// The store on real brokers.
#include <future>
#include <latch>
#include <random>

#include "lockstep/v1/cluster.pb.h"
#include "service/store/disk/disk_store.h"
#include "service/store/jetstream/bucket.h"
#include "service/store/jetstream/jetstream_store.h"
#include "tests/cluster/fixture.h"

namespace lockstep::jetstream {
namespace {

using enum absl::StatusCode;

absl::Status Durable(Store& store, const std::string& stream) {
  std::promise<absl::Status> done;
  store.WhenDurable(stream, [&](const absl::Status& status) { done.set_value(status); });
  return done.get_future().get();
}

class JetStream : public testing::Test {
 protected:
  void Start(size_t brokers, const std::string& config = "") {
    brokers_ = std::make_unique<Brokers>(brokers, config);
    broker_ = Broker::Connect(SettingsFor(*brokers_)).value();
    topology_ =
        std::make_unique<Topology>(Topology::Open(*broker_, SettingsFor(*brokers_)).value());
  }

  // As the new owner of the stream "s" would.
  std::unique_ptr<JetStreamStore> TakeOver() {
    auto store = std::make_unique<JetStreamStore>(broker_, *topology_, "");
    if (!store->ClaimPartition(PartitionOf("s")).value().empty())
      claimed_ = store->ClaimStream("s").value();
    store->SetServing(PartitionOf("s"), true);
    store->SetLeaseEnd(Broker::Clock::now() + std::chrono::hours(1));
    return store;
  }

  std::unique_ptr<Brokers> brokers_;
  std::shared_ptr<Broker> broker_;
  std::unique_ptr<Topology> topology_;
  StoredStream claimed_;
};

TEST_F(JetStream, OfWritersAtTheSameMomentOnlyOneGoesOn) {
  Start(3);
  const Location location = topology_->Log(0, 1);
  EXPECT_EQ(broker_->InfoOf(location.js_stream).value().replicas, 3);
  constexpr int kRivals = 4;
  for (int round = 0; round < 100; ++round) {
    Chain chain(*broker_, location);
    ASSERT_EQ(chain.FindHead(), absl::OkStatus());
    std::latch start(kRivals);
    std::atomic<int> winners = 0;
    std::vector<std::jthread> rivals(kRivals);
    for (std::jthread& rival : rivals) {
      rival = std::jthread([&, chain]() mutable {
        start.arrive_and_wait();
        winners += chain.Append("x", Chain::kChange).ok() ? 1 : 0;
      });
    }
    rivals.clear();
    ASSERT_EQ(winners, 1) << round;
  }
}

TEST_F(JetStream, AFormerOwnerCanNeitherWriteNorCreateNorDelete) {
  Start(1);
  std::string neighbour;
  while (PartitionOf(neighbour += 'n') != PartitionOf("s")) {
  }
  const std::array<std::function<std::string(Store&)>, 4> harms = {
      [](Store& store) { return store.Append("s", {{Record::kLogEntry, 2, "stale"}}), "s"; },
      [](Store& store) { return store.Snapshot("s", "stale", {}, {}), "s"; },
      [](Store& store) { return store.Delete("s"), "s"; },
      [&](Store& store) {
        return store.Append(neighbour, {{Record::kLogEntry, 1, "stale"}}), neighbour;
      }};
  auto owner = TakeOver();
  owner->Append("s", {{Record::kLogEntry, 1, "first"}});
  ASSERT_EQ(Durable(*owner, "s"), absl::OkStatus());
  for (const auto& harm : harms) {
    const auto former = std::exchange(owner, TakeOver());
    EXPECT_THAT(Durable(*former, harm(*former)), Fails(kUnavailable, "has left this worker"));
    EXPECT_TRUE(former->IsLost(PartitionOf("s")));
    EXPECT_THAT(owner->StreamNames().value(), testing::ElementsAre("s"));
    const StoredStream stored = owner->Load("s", WithAlarmRows::kNo).value();
    EXPECT_EQ(stored.snapshot, "");
    EXPECT_THAT(stored.log, testing::ElementsAre("first"));
  }
}

TEST_F(JetStream, ACommitThatWasCutShortIsPassedOver) {
  Start(1, "max_payload: 8KB");
  const Location location = topology_->Log(0, 1);
  Chain chain(*broker_, location);
  const std::string large(20'000, 'a');
  ASSERT_EQ(chain.Append(large, Chain::kBase), absl::OkStatus());
  ASSERT_TRUE(
      broker_->Publish({location.subject, "half", std::to_string(chain.head()) + " 0 2 1"}).ok());
  ASSERT_EQ(chain.Claim(), absl::OkStatus());
  ASSERT_EQ(chain.Append("next", Chain::kChange), absl::OkStatus());
  EXPECT_THAT(chain.Read().value(), testing::ElementsAre(large, "next"));
  ASSERT_EQ(broker_->Remove(location.js_stream, 1), absl::OkStatus());
  EXPECT_THAT(chain.Read(), Fails(kDataLoss, "message 1 of LOCKSTEP_LOG_0 is missing"));
}

// Random writes, most larger than a message, with the data directory as the model.
TEST_F(JetStream, HoldsWhatADataDirectoryHolds) {
  Start(1, "max_payload: 8KB");
  const Scratch folder;
  const auto disk = DiskStore::Open({folder.path()}).value();
  auto owner = TakeOver();
  std::mt19937 random(1);
  const auto bytes = [&](size_t most) {
    return std::string(1 + random() % most, static_cast<char>(random()));
  };
  uint64_t entries = 0;
  uint64_t revision = 0;
  uint64_t dropped = 0;
  for (int step = 0; step < 1500; ++step) {
    std::vector<Record> records;
    if (random() % 2 == 0) {
      records.push_back({Record::kEvent, ++revision, bytes(100)});
      records.push_back({Record::kAlarmRows, 3 * revision, bytes(100)});
    }
    const std::string data = bytes(20'000);
    const bool snapshot = random() % 5 == 0;
    std::vector<uint64_t> old;
    while (snapshot && dropped + 50 < revision) old.push_back(++dropped);
    entries = snapshot ? 0 : entries + 1;
    if (!snapshot) records.push_back({Record::kLogEntry, entries, data});
    for (Store* store : std::initializer_list<Store*>{disk.get(), owner.get()}) {
      snapshot ? store->Snapshot("s", data, records, old) : store->Append("s", records);
      if (step == 200) store->Delete("s");
    }
    if (step == 200) entries = revision = dropped = 0;
    if (step % 97 != 96) continue;

    ASSERT_EQ(Durable(*disk, "s"), absl::OkStatus());
    ASSERT_EQ(Durable(*owner, "s"), absl::OkStatus());
    owner = TakeOver();
    const StoredStream expected = disk->Load("s", WithAlarmRows::kYes).value();
    ASSERT_TRUE(claimed_.snapshot == expected.snapshot && claimed_.log == expected.log) << step;
    ASSERT_TRUE(claimed_.events == expected.events) << step;
    ASSERT_TRUE(std::ranges::equal(owner->Load("s", WithAlarmRows::kYes).value().alarm_rows,
                                   expected.alarm_rows, {}, &Record::bytes, &Record::bytes));
    for (const uint64_t alarm : {uint64_t{3}, 3 * revision, 3 * revision - 1})
      ASSERT_EQ(owner->FindAlarmRows("s", alarm).value(), disk->FindAlarmRows("s", alarm).value());
  }
  // What snapshots have replaced is gone from the brokers.
  owner.reset();
  const std::string js_stream = topology_->Log(PartitionOf("s"), 0).js_stream;
  const uint64_t last = broker_->InfoOf(js_stream).value().last_message;
  for (uint64_t sequence = 1; sequence + 200 < last; sequence += 7)
    ASSERT_THAT(broker_->Get(js_stream, sequence), Fails(kNotFound, ""));
}

TEST_F(JetStream, ClaimsOneReplicaOnOneBroker) {
  Start(1);
  topology_->RaiseReplicas(*broker_);
  EXPECT_EQ(broker_->InfoOf(Bucket::SpecFor(kSettingsBucket).name).value().replicas, 1);
}

TEST_F(JetStream, RefusesANewerFormat) {
  Start(1);
  v1::SavedCluster newer;
  newer.set_version(2);
  ASSERT_EQ(Bucket(*broker_, kSettingsBucket).Put("cluster", newer), absl::OkStatus());
  EXPECT_THAT(Topology::Open(*broker_, {}), Fails(kFailedPrecondition, "format version 2"));
}

TEST_F(JetStream, KeepsTwoReplicasOnTwoBrokersAndThreeOnceThereAreThree) {
  brokers_ = std::make_unique<Brokers>(3);
  // The newest NATS, which tests/other-versions names, holds its first election only once every
  // broker is there. It then gives a replica to one that is away.
  const bool newest = std::getenv("LOCKSTEP_NATS_SERVER") != nullptr;
  if (newest) {
    broker_ = Broker::Connect(SettingsFor(*brokers_)).value();
    ASSERT_TRUE(Eventually([&] { return broker_->Limits().ok(); }));
  }
  brokers_->Stop(2, SIGINT);
  broker_ = Broker::Connect(SettingsFor(*brokers_)).value();
  topology_ = std::make_unique<Topology>(Topology::Open(*broker_, {}).value());
  const std::string last_js_stream = topology_->Log(3, 0).js_stream;
  EXPECT_EQ(broker_->InfoOf(last_js_stream).value().replicas, newest ? 3 : 2);
  const auto owner = TakeOver();
  owner->Append("s", {{Record::kLogEntry, 1, "first"}});
  ASSERT_EQ(Durable(*owner, "s"), absl::OkStatus());
  brokers_->Start(2);
  EXPECT_TRUE(Eventually([&] {
    topology_->RaiseReplicas(*broker_);
    return broker_->InfoOf(last_js_stream).value_or(Broker::StreamInfo{}).replicas == 3;
  }));
  TakeOver();
  EXPECT_THAT(claimed_.log, testing::ElementsAre("first"));
}

}  // namespace
}  // namespace lockstep::jetstream
