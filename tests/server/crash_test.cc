// The real server, killed and started again.
#include <atomic>
#include <filesystem>
#include <map>
#include <mutex>
#include <random>
#include <thread>

#include "tests/server/fixture.h"
#include "tests/support/eventful.h"
#include "tests/support/program.h"

namespace lockstep {
namespace {

using testing::HasSubstr;

struct Sender {
  std::string stream;
  v1::Log log;
  // Its rows are numbered, or else only its batches.
  std::optional<uint64_t> sequence;
  EventfulStream rows;
  std::atomic<uint64_t> durable_rows = 0;
  size_t batches = 0;

  void Run(const Client& client, const std::stop_token& stop) {
    Ingest ingest = client.StartIngest(stream, {.width = rows.width(), .sequence = sequence});
    while (!stop.stop_requested()) {
      ASSERT_EQ(ingest.Send(rows.Batch(batches++)), absl::OkStatus());
      if (batches % 4 != 0) continue;
      durable_rows = std::max(durable_rows.load(), ingest.Flush().value().durable_rows());
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    const v1::Ack ack = ingest.Finish().value();
    EXPECT_EQ(ack.applied_rows(), batches * EventfulStream::kBatchRows);
    EXPECT_EQ(ack.durable_rows(), ack.applied_rows());
  }
};

TEST(Crash, LosesNoAcknowledgedRowAndMissesOrDoublesNoAlarm) {
  ServerProcess server;
  const Client client(server.address());
  std::array<Sender, 5> senders = {
      Sender{"numbered", v1::LOG_ON, 0, EventfulStream(12, 1)},
      Sender{"wide", v1::LOG_ON, std::nullopt, EventfulStream(170, 2)},
      Sender{"unlogged", v1::LOG_OFF, std::nullopt, EventfulStream(12, 3)},
      Sender{"alarming", v1::LOG_ON, std::nullopt, EventfulStream(12, 4).WithStandardBaseline()},
      Sender{"alarming unlogged", v1::LOG_OFF, std::nullopt,
             EventfulStream(12, 5).WithStandardBaseline()}};
  Watch watch = client.StartWatch("");
  std::map<std::string, std::vector<std::string>> seen;
  std::jthread watcher([&] {
    for (auto next = watch.Next(); next.value().stream() != "end"; next = watch.Next()) {
      seen[next->stream()].push_back(Essence(next->event()));
    }
  });
  std::vector<std::jthread> threads;
  for (Sender& sender : senders) {
    v1::FeedSettings feed;
    feed.set_log(sender.log);
    feed.mutable_stale_after()->set_seconds(3600);
    EXPECT_TRUE(client.CreateStream(sender.stream, sender.rows.config(), feed).ok());
    threads.emplace_back([&](const std::stop_token& stop) { sender.Run(client, stop); });
  }

  std::mt19937 random(1);
  int with_alarms_open = 0;
  for (int crash = 0; crash < Crashes(); ++crash) {
    std::this_thread::sleep_for(std::chrono::milliseconds(random() % 400));
    server.Stop(SIGKILL);
    std::map<std::string, uint64_t> acknowledged;
    for (const Sender& sender : senders) acknowledged[sender.stream] = sender.durable_rows;
    server.Start();
    // Some die again while they recover.
    if (random() % 5 == 0) continue;
    for (const auto streams = Client(server.address()).ListStreams().value();
         const auto& status : streams) {
      EXPECT_GE(status.rows(), acknowledged[status.name()]) << status.name() << status.damage();
      with_alarms_open += status.open_alarm_ids().empty() ? 0 : 1;
    }
  }
  threads.clear();
  EXPECT_GT(with_alarms_open, 0);

  std::map<std::string, std::vector<std::string>> expected;
  for (const Sender& sender : senders) {
    const std::vector<v1::AlarmEvent> events = sender.rows.Unbroken(sender.batches);
    std::ranges::transform(events, std::back_inserter(expected[sender.stream]), Essence);
    const auto listed = client.ListAlarms(sender.stream).value().alarms();
    const auto bytes = &v1::Alarm::SerializeAsString;
    EXPECT_TRUE(std::ranges::equal(listed, LatestAlarms(events), {}, bytes, bytes))
        << sender.stream;
  }
  // The watcher stops at this stream's first event, which comes after its backlog has gone out.
  v1::FeedSettings soon_stale;
  soon_stale.mutable_stale_after()->set_seconds(2);
  EXPECT_TRUE(client.CreateStream("end", StandardConfig(), soon_stale).ok());
  watcher.join();
  for (const auto& [stream, events] : expected) {
    EXPECT_EQ(seen[stream].size(), events.size()) << stream;
    EXPECT_TRUE(seen[stream] == events) << stream;
  }
}

TEST_F(ServerTest, AnIngestAndAWatchGoOnAcrossARestart) {
  const Client client(server_.address());
  Watch watch = client.StartWatch("s");
  Ingest ingest = client.StartIngest("s", {kWidth});
  ASSERT_TRUE(ingest.Send(RowsOf(Blanks(3))).ok());
  ASSERT_TRUE(ingest.Flush().ok());
  server_.Stop(SIGKILL);
  server_.Start();
  ASSERT_TRUE(ingest.Send(RowsOf(std::vector(kWidth, 50.0))).ok());
  EXPECT_EQ(ingest.Finish().value().applied_rows(), 4);
  EXPECT_EQ(watch.Next().value().event().alarm().opened_row(), 3);
}

TEST_F(ServerTest, WithoutALogAnAlarmThatIsRaisedAgainPagesOnce) {
  const Client client(server_.address());
  v1::FeedSettings feed;
  feed.set_log(v1::LOG_OFF);
  ASSERT_TRUE(client.CreateStream("u", StandardConfig(), feed).ok());
  Watch watch = client.StartWatch("u");
  // After a snapshot the stream rests, which leaves the alarm only in memory.
  ASSERT_TRUE(client.StartIngest("u").Finish().ok());
  Ingest ingest = client.StartIngest("u", {kWidth});
  ASSERT_TRUE(ingest.Send(RowsOf(std::vector(kWidth, 50.0))).ok());
  ASSERT_TRUE(ingest.Flush().ok());
  ASSERT_EQ(watch.Next().value().event().paging(), v1::PAGING_PAGE);
  server_.Stop(SIGKILL);
  server_.Start();

  v1::CreateSilenceRequest silence;
  silence.set_stream("u");
  silence.mutable_duration()->set_seconds(100);
  silence.add_channels("c1");
  ASSERT_TRUE(Client(server_.address()).CreateSilence(silence).ok());
  ASSERT_TRUE(ingest.Flush().ok());
  ASSERT_TRUE(client.Acknowledge("u", 1).ok());
  for (auto next = watch.Next(); next.value().event().kind() != v1::AlarmEvent::KIND_ACKNOWLEDGED;
       next = watch.Next()) {
    EXPECT_NE(next->event().paging(), v1::PAGING_PAGE);
  }
}

TEST_F(ServerTest, ASecondServerOnTheDirectoryFails) {
  ServerProcess second({"--data-dir", server_.directory()});
  EXPECT_EQ(second.Stop(), 1);
  EXPECT_THAT(second.Log(), HasSubstr("another lockstepd has it"));
}

TEST(Crash, ADamagedWriteAheadLogIsNotSkippedInSilence) {
  ServerProcess server;
  ASSERT_TRUE(Client(server.address()).CreateStream("s", StandardConfig()).ok());
  server.Stop(SIGKILL);
  const std::string path = server.directory() + "/lockstep.db-wal";
  std::string log = ReadFile(path);
  log[log.size() - 100] ^= 1;
  std::ofstream(path, std::ios::binary) << log;
  server.Start();
  EXPECT_EQ(server.Stop(), 1);
  EXPECT_THAT(server.Log(), HasSubstr("lockstep.db-wal was damaged"));
}

TEST(Backup, OfABusyServerRestoresToTheSameAlarms) {
  const ServerProcess server;
  const Client client(server.address());
  Sender sender{"../a'); DROP TABLE streams; --", v1::LOG_ON, 0, EventfulStream()};
  ASSERT_TRUE(client.CreateStream(sender.stream, sender.rows.config()).ok());
  std::jthread thread([&](const std::stop_token& stop) { sender.Run(client, stop); });
  while (sender.durable_rows < 1000) std::this_thread::sleep_for(std::chrono::milliseconds(1));
  const Scratch folder;
  const std::vector<std::string> backup = {LOCKSTEP_PATH, "backup", folder.path(), "--server",
                                           server.address()};
  ASSERT_EQ(Program(backup).Finish().exit_code, 0);
  EXPECT_THAT(Program(backup).Finish().err, HasSubstr("is not empty"));
  thread = {};

  const ServerProcess restored({"--data-dir", folder.path()});
  const Client other(restored.address());
  EXPECT_GE(other.GetStatus(sender.stream).value().rows(), 1000);
  Ingest ingest = other.StartIngest(sender.stream, {.width = sender.rows.width(), .sequence = 0});
  for (size_t i = 0; i < sender.batches; ++i) ASSERT_TRUE(ingest.Send(sender.rows.Batch(i)).ok());
  ASSERT_TRUE(ingest.Finish().ok());
  EXPECT_EQ(other.ListAlarms(sender.stream).value().DebugString(),
            client.ListAlarms(sender.stream).value().DebugString());
}

}  // namespace
}  // namespace lockstep
