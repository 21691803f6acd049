// Three workers on three brokers, under load, with one fault after another.
#include <absl/strings/match.h>

#include <atomic>
#include <format>
#include <map>
#include <print>
#include <set>
#include <sstream>

#include "service/base/json.h"
#include "service/base/time.h"
#include "service/store/jetstream/bucket.h"
#include "service/store/jetstream/topology.h"
#include "tests/cluster/fixture.h"

namespace lockstep {
namespace {

using Clock = std::chrono::steady_clock;

// It never sends again what was acknowledged, so a row that is lost leaves a gap.
struct Sender {
  Sender(std::string name, size_t channels, uint32_t seed)
      : stream(std::move(name)), rows(EventfulStream(channels, seed).WithStandardBaseline()) {}

  void Run(const std::string& addresses, const std::stop_token& stop) {
    const Client client(addresses);
    ASSERT_EQ(client.GetStatus(stream).status(), absl::OkStatus());
    Ingest ingest = client.StartIngest(stream, {.width = rows.width(), .sequence = 0});
    for (size_t sent = 0; !stop.stop_requested();
         std::this_thread::sleep_for(std::chrono::milliseconds(40))) {
      for (int i = 0; i < 2; ++i)
        ASSERT_EQ(ingest.Send(rows.Batch(sent++)), absl::OkStatus()) << stream;
      ASSERT_EQ(ingest.Flush().status(), absl::OkStatus()) << stream;
      batches = sent;
    }
    EXPECT_EQ(ingest.Finish().value().rows(), batches * EventfulStream::kBatchRows);
  }

  std::string stream;
  EventfulStream rows;
  std::atomic<size_t> batches = 0;
};

std::multiset<std::string> LinesOf(std::vector<std::string> command) {
  const ProgramResult outcome = Program(std::move(command)).Finish();
  EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
  return absl::StrSplit(outcome.out, '\n', absl::SkipEmpty());
}

class Failover : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_TRUE(cluster_.Settle());
    v1::FeedSettings feed;
    feed.mutable_stale_after()->set_seconds(3600);
    for (uint32_t i = 0; i < 12; ++i) {
      // A cluster logs every stream, whatever its settings.
      feed.set_log(i % 4 == 0 ? v1::LOG_OFF : v1::LOG_ON);
      Sender& sender = senders_.emplace_back("stream-" + std::to_string(i), i == 0 ? 170 : 12, i);
      ASSERT_EQ(client_.CreateStream(sender.stream, sender.rows.config(), feed).status(),
                absl::OkStatus());
    }
    for (const ServerProcess& worker : cluster_.workers)
      ASSERT_GT(Metric(worker, "lockstep_streams{"), 0);
  }

  // Returns the seconds until every stream has taken batches that were sent after the fault.
  double Suffer(const std::string& name, const std::function<void()>& fault) {
    if (HasFailure()) return 0;
    EXPECT_TRUE(Eventually([&] {
      const auto streams = client_.ListStreams().value();
      return std::ranges::count(streams, v1::STATE_ALARM, &v1::StreamStatus::state) >= 3;
    }));
    fault();
    const Clock::time_point start = Clock::now();
    std::map<const Sender*, size_t> before;
    for (const Sender& sender : senders_) before[&sender] = sender.batches;
    EXPECT_TRUE(Eventually([&] {
      return HasFatalFailure() || std::ranges::all_of(senders_, [&](const Sender& one) {
               return one.batches >= before[&one] + 4;
             });
    })) << name;
    const double seconds = std::chrono::duration<double>(Clock::now() - start).count();
    std::print("{}: every stream is served after {:.1f} s\n", name, seconds);
    return seconds;
  }

  void InflictEveryFault() {
    EXPECT_LT(Suffer("a worker is killed", [&] { cluster_.workers[0].Stop(SIGKILL); }), 10);
    EXPECT_LT(Suffer("it starts again", [&] { cluster_.workers[0].Start(); }), 10);
    ASSERT_TRUE(cluster_.Settle());
    EXPECT_LT(Suffer("a worker is paused", [&] { kill(cluster_.workers[1].pid(), SIGSTOP); }), 10);
    EXPECT_LT(Suffer("it resumes", [&] { kill(cluster_.workers[1].pid(), SIGCONT); }), 10);
    ASSERT_TRUE(cluster_.Settle());
    EXPECT_LT(Suffer("a worker is stopped", [&] { EXPECT_EQ(cluster_.workers[2].Stop(), 0); }), 10);
    cluster_.workers[2].Start();
    ASSERT_TRUE(cluster_.Settle());
    const size_t busiest = BusiestBroker();
    const double outage = Suffer("a broker is killed", [&] { cluster_.brokers.Stop(busiest); });
    // An election takes 4 to 9 s. A tied one is held again, and no worker can shorten that.
    if (outage >= 10) {
      EXPECT_LT(SecondsSinceLastElection(), 2) << outage;
    }
    EXPECT_LT(Suffer("it starts again", [&] { cluster_.brokers.Start(busiest); }), 10);
    EXPECT_LT(Suffer("everything is killed and started again", [&] { RestartEverything(); }), 10);
  }

  // The one that leads the most logs.
  size_t BusiestBroker() const {
    const auto logs_led = [&](size_t index) {
      return std::vector<std::string>(absl::StrSplit(cluster_.brokers.program(index).Output(),
                                                     "new stream leader for '$G > LOCKSTEP_LOG"))
          .size();
    };
    return std::ranges::max(std::array<size_t, 3>{0, 1, 2}, {}, logs_led);
  }

  double SecondsSinceLastElection() const {
    Time latest;
    for (const std::string& line :
         std::vector<std::string>(absl::StrSplit(cluster_.brokers.Log(), '\n'))) {
      std::chrono::local_time<Duration> time;
      if ((line.contains("new stream leader") || line.contains("new metadata leader")) &&
          std::istringstream(line.substr(line.find(' ') + 1, 26)) >>
              std::chrono::parse("%Y/%m/%d %T", time)) {
        latest = std::max(latest,
                          std::chrono::current_zone()->to_sys(time, std::chrono::choose::latest));
      }
    }
    return Seconds(Now() - latest).count();
  }

  void RestartEverything() {
    for (size_t i = 0; i < cluster_.brokers.size(); ++i) cluster_.brokers.Stop(i);
    for (ServerProcess& worker : cluster_.workers) worker.Stop(SIGKILL);
    for (size_t i = 0; i < cluster_.brokers.size(); ++i) cluster_.brokers.Start(i);
    // The brokers are up once each JetStream stream has a leader.
    const auto broker = jetstream::Broker::Connect(SettingsFor(cluster_.brokers)).value();
    const jetstream::Topology topology = jetstream::Topology::Open(*broker, {}).value();
    for (const jetstream::Location& location :
         {jetstream::Topology::Catalog(0), topology.Log(0, 0), topology.Log(1, 0),
          topology.Log(2, 0), topology.Log(3, 0),
          jetstream::Location{jetstream::Bucket::SpecFor(jetstream::kLeaseBucket).name}})
      EXPECT_TRUE(Eventually(
          [&] { return !absl::IsUnavailable(broker->Get(location.js_stream, 1).status()); }));
    EXPECT_TRUE(Eventually([&] {
      return absl::StrContains(cluster_.brokers.program(0).Output(), "metadata leader");
    }));
    for (ServerProcess& worker : cluster_.workers) worker.Start();
  }

  void ExpectAlarmsOfScan(const Sender& sender) {
    std::string file =
        std::format("{{'descr': '<f8', 'fortran_order': False, 'shape': ({}, {}), }}",
                    sender.batches * EventfulStream::kBatchRows, sender.rows.width());
    file = std::string("\x93NUMPY\x01\x00\x76\x00", 10) + std::format("{:117}\n", file);
    for (size_t batch = 0; batch < sender.batches; ++batch) {
      const auto values = std::get<std::span<const double>>(sender.rows.Batch(batch).values);
      file.append(reinterpret_cast<const char*>(values.data()), values.size_bytes());
    }
    Scratch scratch;
    const auto scanned = LinesOf({LOCKSTEP_PATH, "scan", scratch.Write(file), "--baseline",
                                  "standard", "--false-alarm-every", "1000000", "--json"});
    EXPECT_GT(scanned.size(), 10);
    EXPECT_TRUE(LinesOf({LOCKSTEP_PATH, "alarms", sender.stream, "--server", cluster_.Addresses(),
                         "--json"}) == scanned)
        << sender.stream;
  }

  std::map<std::string, std::vector<std::string>> Published(size_t count) const {
    const auto broker = jetstream::Broker::Connect(SettingsFor(cluster_.brokers)).value();
    EXPECT_TRUE(Eventually([&] {
      return broker->InfoOf("LOCKSTEP_ALARMS")
                 .value_or(jetstream::Broker::StreamInfo{})
                 .last_message >= count;
    }));
    const jetstream::Broker::Reader reader =
        broker->Retry([&] { return broker->Follow("LOCKSTEP_ALARMS", 1); }).value();
    std::map<std::string, std::vector<std::string>> published;
    while (const std::optional<jetstream::BrokerMessage> message =
               reader(std::chrono::seconds(2)).value()) {
      v1::Notification notification;
      EXPECT_EQ(FromJson(message->data, notification), absl::OkStatus());
      published[notification.stream()].push_back(Essence(notification.event()));
    }
    return published;
  }

  TestCluster cluster_{3, 3};
  const Client client_{cluster_.Addresses()};
  std::deque<Sender> senders_;
};

TEST_F(Failover, LosesNoAcknowledgedRowAndMissesOrDoublesNoAlarm) {
  Watch watch = client_.StartWatch("");
  std::map<std::string, std::vector<std::string>> seen;
  std::atomic<size_t> events_seen = 0;
  std::jthread watcher([&] {
    auto next = watch.Next();
    for (; next.ok(); next = watch.Next()) {
      seen[next->stream()].push_back(Essence(next->event()));
      ++events_seen;
    }
    EXPECT_THAT(next, Fails(absl::StatusCode::kCancelled, ""));
  });
  std::vector<std::jthread> threads;
  threads.reserve(senders_.size());
  for (Sender& sender : senders_)
    threads.emplace_back([&, addresses = cluster_.Addresses()](const std::stop_token& stop) {
      sender.Run(addresses, stop);
    });
  InflictEveryFault();
  threads.clear();
  if (HasFailure()) return watch.Cancel();

  std::map<std::string, std::vector<std::string>> expected;
  size_t events = 0;
  for (const Sender& sender : senders_) {
    std::ranges::transform(sender.rows.Unbroken(sender.batches),
                           std::back_inserter(expected[sender.stream]), Essence);
    events += expected[sender.stream].size();
    ExpectAlarmsOfScan(sender);
  }
  EXPECT_TRUE(Eventually([&] { return events_seen >= events || HasFailure(); }));
  watch.Cancel();
  watcher.join();
  auto published = Published(events);
  for (const auto& [stream, unbroken] : expected) {
    EXPECT_TRUE(seen[stream] == unbroken)
        << stream << " " << seen[stream].size() << " of " << unbroken.size();
    EXPECT_TRUE(published[stream] == unbroken)
        << stream << " " << published[stream].size() << " of " << unbroken.size();
  }
}

}  // namespace
}  // namespace lockstep
