// The server on a disk that loses power, fails and fills up.
#include <array>
#include <thread>

#include "tests/store/faulty_disk.h"
#include "tests/store/local_server.h"

namespace lockstep {
namespace {

using enum absl::StatusCode;

class DiskFault : public LocalServer {
 protected:
  void SetUp() override { ASSERT_EQ(Start(FaultyDisk::kName), absl::OkStatus()); }
  void TearDown() override { api_.reset(); }

  void CutPowerAndRestart() {
    disk_.Schedule(FaultyDisk::kPowerLoss, 0);
    api_.reset();
    disk_.Reboot(random_);
    ASSERT_EQ(Start(FaultyDisk::kName), absl::OkStatus());
  }

  // Returns the number of batches that were acknowledged as durable.
  size_t PushUntilRefused(const std::string& stream) {
    size_t durable = Batches(stream);
    for (size_t batch = durable;; ++batch) {
      const absl::StatusOr<v1::Ack> ack = Push(stream, batch, batch % 13 == 0);
      if (!ack.ok()) return durable;
      durable = ack->durable_rows() / EventfulStream::kBatchRows;
    }
  }

  FaultyDisk disk_;
  std::mt19937 random_{1};
};

TEST_F(DiskFault, LosesNothingAcknowledgedAndDoublesNoAlarm) {
  const std::array<std::string, 3> streams = {"a", "bulky", "unlogged"};
  for (const std::string& stream : streams) {
    Create(stream, stream == "unlogged" ? v1::LOG_OFF : v1::LOG_ON);
    PushAll(stream, 0, 40);
    ASSERT_TRUE(Push(stream, 40, true).ok());
  }
  for (int crash = 0; crash < Crashes(); ++crash) {
    disk_.Schedule(static_cast<FaultyDisk::Fault>(crash % 4), static_cast<int>(random_() % 3000));
    std::array<std::future<size_t>, 3> pushing;
    std::ranges::transform(streams, pushing.begin(), [&](const std::string& stream) {
      return std::async(std::launch::async, [&] { return PushUntilRefused(stream); });
    });
    std::array<size_t, 3> durable{};
    std::ranges::transform(pushing, durable.begin(), [](auto& result) { return result.get(); });
    ASSERT_NO_FATAL_FAILURE(CutPowerAndRestart());
    for (size_t i = 0; i < streams.size(); ++i) ASSERT_GE(Batches(streams[i]), durable[i]) << crash;
  }
  for (const std::string& stream : streams) ExpectUnbrokenEvents(stream);
}

TEST_F(DiskFault, AFullDiskRefusesWritesUntilThereIsRoom) {
  Create("s");
  PushAll("s", 0, 35);
  disk_.Schedule(FaultyDisk::kFull, 0);
  EXPECT_THAT(Push("s", 35),
              Fails(testing::AnyOf(kUnavailable, kResourceExhausted), "disk is full"));
  EXPECT_THAT(Push("s", 36), Fails(kResourceExhausted, "disk is full"));
  EXPECT_EQ(Ask<v1::StreamStatus>("GetStatus", "s").value().state(), v1::STATE_ALARM);
  disk_.Mend();
  while (!Push("s", 35).ok()) std::this_thread::sleep_for(std::chrono::milliseconds(10));
  PushAll("s", 36, 60);
  CutPowerAndRestart();
  EXPECT_EQ(Batches("s"), 60);
  ExpectUnbrokenEvents("s");
}

TEST_F(DiskFault, AResentBatchThatWaitsForTheDiskIsNotCalledRefused) {
  Create("s");
  disk_.Schedule(FaultyDisk::kFull, 0);
  for (int attempt = 0; attempt < 2; ++attempt) {
    EXPECT_THAT(Ask<v1::Ack>("Push", "s", "'writer': 7, 'number': 1"),
                Fails(kUnavailable, "disk is full"));
  }
  EXPECT_THAT(Ask<v1::Ack>("Push", "s", "'writer': 7, 'number': 2"),
              Fails(kResourceExhausted, "disk is full"));
}

TEST_F(DiskFault, NoWriteSucceedsAfterAFailedSync) {
  Create("s");
  disk_.Schedule(FaultyDisk::kSyncError, 0);
  EXPECT_THAT(Push("s", 0), Fails(kUnavailable, "a sync failed"));
  EXPECT_THAT(Push("s", 0), Fails(kFailedPrecondition, "restarted: a sync failed"));
  EXPECT_THAT(Ask<v1::DeleteStreamResponse>("DeleteStream", "s"),
              Fails(kFailedPrecondition, "sync"));
}

TEST_F(DiskFault, WhatPeopleDidSurvives) {
  for (const v1::Log log : {v1::LOG_ON, v1::LOG_OFF}) {
    const std::string stream = v1::Log_Name(log);
    Create(stream, log);
    PushAll(stream, 0, 33);
    ASSERT_TRUE(Ask<v1::Alarm>("AcknowledgeAlarm", stream, "'alarm_id': 1, 'note': 'mine'").ok());
    ASSERT_TRUE(Ask<v1::Silence>("CreateSilence", stream, "'duration': '3600s'").ok());
    ASSERT_TRUE(
        Ask<v1::Stream>("UpdateStream", stream, "'put_channels': [{'name': '5', 'group': 'g'}]")
            .ok());
    CutPowerAndRestart();
    EXPECT_EQ(Ask<v1::Stream>("GetStream", stream).value().config().channels(5).group(), "g");
    PushAll(stream, 33, 45);
    const v1::Alarm alarm = History(stream).Alarm(1).value();
    EXPECT_EQ(alarm.acknowledgement().note(), "mine");
    EXPECT_EQ(alarm.close_reason(), v1::CLOSE_REASON_RECOVERED);
    std::vector<v1::Paging> pagings;
    for (uint64_t revision = 1; revision <= History(stream).revision(); ++revision) {
      const v1::AlarmEvent event = History(stream).Event(revision).value();
      if (event.kind() <= v1::AlarmEvent::KIND_CLOSED &&
          event.kind() != v1::AlarmEvent::KIND_UPDATED) {
        pagings.push_back(event.paging());
      }
    }
    EXPECT_THAT(pagings,
                testing::ElementsAre(v1::PAGING_PAGE, v1::PAGING_RESOLVE, v1::PAGING_SILENCED));
    EXPECT_EQ(Ask<v1::Silence>("CreateSilence", stream, "'duration': '1s'").value().id(), 2);
  }
}

TEST_F(DiskFault, TheLogCanBeTurnedOnAndAStreamStaysDeleted) {
  Create("gone");
  ASSERT_TRUE(Ask<v1::DeleteStreamResponse>("DeleteStream", "gone").ok());
  Create("s", v1::LOG_OFF);
  PushAll("s", 0, 20);
  ASSERT_TRUE(Ask<v1::Stream>("UpdateStream", "s", "'update_mask': 'feed.log'").ok());
  PushAll("s", 20, 40);
  CutPowerAndRestart();
  EXPECT_EQ(Batches("s"), 40);
  ExpectUnbrokenEvents("s");
  EXPECT_THAT(Ask<v1::Stream>("GetStream", "gone"), Fails(kNotFound, "no stream"));
}

TEST_F(DiskFault, WaitingTicksSurvive) {
  for (const std::string log : {"LOG_ON", "LOG_OFF"}) {
    ASSERT_TRUE(
        Ask<v1::Stream>(
            "CreateStream", log,
            "'config': {'channels': [{'name': 'a'}]}, 'feed': {'interval': '3600s', 'log': '" +
                log + "'}")
            .ok());
    const auto tick = [&](const std::string& hour) {
      return Ask<v1::Ack>(
                 "Push", log,
                 "'sync': true, 'batch': {'ticks': [{'channel': 'a', 'time': '2024-01-01T" + hour +
                     ":05:00Z', 'value': 1}]}")
          .value()
          .rows();
    };
    EXPECT_EQ(tick("01"), 0);
    CutPowerAndRestart();
    EXPECT_EQ(tick("02"), 1);
  }
}

}  // namespace
}  // namespace lockstep
