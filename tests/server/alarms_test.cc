// Alarms through the server, against those of a Monitor driven directly.
#include <algorithm>
#include <map>
#include <numeric>
#include <random>
#include <string>
#include <vector>

#include "service/monitor/monitor.h"
#include "tests/server/fixture.h"

namespace lockstep {
namespace {

using enum absl::StatusCode;

constexpr size_t kEpisodeRows = 200;

// Noise, with four channels shifted for ten rows of each episode. Floats hold it exactly.
std::vector<double> Episodes(size_t count) {
  std::mt19937 random(1);
  std::normal_distribution<float> normal;
  std::vector<double> values(count * kEpisodeRows * kWidth);
  for (size_t i = 0; i < values.size(); ++i) {
    const bool shifted = i / kWidth % kEpisodeRows / 10 == 2 && i % kWidth < 4;
    values[i] = normal(random) + (shifted ? 6.0F : 0.0F);
  }
  return values;
}

std::vector<v1::AlarmEvent> DirectEvents(const Rows& rows) {
  return Monitor::Create(StandardConfig()).value().Apply(rows);
}

void ExpectEvents(Watch& watch, const std::string& stream,
                  std::span<const v1::AlarmEvent> expected) {
  ASSERT_FALSE(expected.empty());
  for (const v1::AlarmEvent& event : expected) {
    v1::WatchAlarmsResponse response = watch.Next().value();
    response.mutable_event()->clear_paging();
    response.mutable_event()->clear_time();
    ASSERT_EQ(response.stream(), stream);
    ASSERT_EQ(response.event().DebugString(), event.DebugString());
  }
}

void ExpectAlarms(const v1::ListAlarmsResponse& listed, const std::vector<v1::AlarmEvent>& events) {
  std::map<uint64_t, v1::Alarm> latest;
  for (const v1::AlarmEvent& event : events) latest[event.alarm().id()] = event.alarm();
  ASSERT_EQ(listed.alarms_size(), latest.size());
  EXPECT_EQ(listed.revision(), events.size());
  int index = 0;
  for (const auto& [id, alarm] : latest) {
    ASSERT_EQ(listed.alarms(index++).DebugString(), alarm.DebugString());
  }
}

TEST_F(ServerTest, AlarmsEqualTheMonitorsAtAnyBatchSize) {
  const std::vector<double> values = Episodes(5);
  std::vector<int64_t> times(5 * kEpisodeRows);
  std::iota(times.begin(), times.end(), 0);
  for (int64_t& time : times) time *= 60'000'000'000;
  const auto expected = DirectEvents(RowsOf(values, times));
  ASSERT_GE(expected.size(), 10);

  Watch all = client_.StartWatch("");
  for (const size_t batch : {1, 7, 256, 1000}) {
    const std::string stream = "batch " + std::to_string(batch);
    ASSERT_TRUE(client_.CreateStream(stream, StandardConfig()).ok());
    Ingest ingest = client_.StartIngest(stream, {.width = kWidth, .sequence = 0});
    for (size_t row = 0; row < times.size(); row += batch) {
      const size_t count = std::min(batch, times.size() - row);
      ASSERT_TRUE(ingest
                      .Send({std::span(values).subspan(row * kWidth, count * kWidth),
                             std::span(times).subspan(row, count)})
                      .ok());
    }
    EXPECT_EQ(ingest.Finish().value().revision(), expected.size());
    ExpectEvents(all, stream, expected);
    ExpectAlarms(client_.ListAlarms(stream).value(), expected);
  }
}

TEST_F(ServerTest, FloatsInAnotherOrderWithARetryGiveTheSameAlarms) {
  const std::vector<double> values = Episodes(2);
  RowLayout layout{.width = kWidth, .sequence = 0};
  for (size_t i = 0; i < kWidth; ++i) {
    layout.channels.push_back("c" + std::to_string((i + 5) % kWidth));
  }
  std::vector<float> rotated(values.begin(), values.end());
  for (auto row = rotated.begin(); row != rotated.end(); row += kWidth) {
    std::rotate(row, row + 5, row + kWidth);
  }
  ASSERT_TRUE(client_.Push("s", layout, {std::span<const float>(rotated).first(25 * kWidth)}).ok());
  ASSERT_TRUE(client_.Push("s", layout, RowsOf(rotated)).ok());
  const auto expected = DirectEvents(RowsOf(values));
  ASSERT_FALSE(expected.empty());
  ExpectAlarms(client_.ListAlarms("s").value(), expected);
}

TEST_F(ServerTest, StatusAndDecisionsShowAnOpenAlarm) {
  std::vector<double> values = Episodes(1);
  values.resize(30 * kWidth);
  ASSERT_TRUE(client_.Push("s", {kWidth}, RowsOf(values)).ok());
  const v1::StreamStatus status = client_.GetStatus("s").value();
  EXPECT_EQ(status.name(), "s");
  EXPECT_EQ(status.state(), v1::STATE_ALARM);
  const v1::Decisions decisions = client_.GetDecisions("s").value();
  ASSERT_EQ(decisions.channels_size(), kWidth);
  EXPECT_TRUE(decisions.channels(0).signal());

  ASSERT_TRUE(client_.DeleteStream("s").ok());
  ASSERT_TRUE(client_.CreateStream("s", StandardConfig()).ok());
  EXPECT_EQ(client_.GetStatus("s").value().state(), v1::STATE_OK);
  EXPECT_EQ(client_.ListAlarms("s").value().alarms_size(), 0);
}

TEST_F(ServerTest, AWatchResumesFromARevisionOrStartsNow) {
  const std::vector<double> values = Episodes(4);
  const auto events = DirectEvents(RowsOf(values));
  const RowLayout layout{.width = kWidth, .sequence = 0};
  const uint64_t so_far =
      client_.Push("s", layout, {std::span(values).first(values.size() / 2)}).value().revision();
  ASSERT_GT(so_far, 1);
  Watch resumed = client_.StartWatch("s", 1);
  Watch live = client_.StartWatch("s");
  ASSERT_TRUE(client_.Push("s", layout, RowsOf(values)).ok());
  ExpectEvents(resumed, "s", std::span(events).subspan(1));
  ExpectEvents(live, "s", std::span(events).subspan(so_far));
}

TEST_F(ServerTest, AStalledWatcherDelaysNobodyAndLearnsThatItFellBehind) {
  // Long names make large events, which soon fill the connection and then the history.
  v1::StreamConfig config = StandardConfig();
  for (v1::Channel& channel : *config.mutable_channels()) channel.mutable_name()->resize(256, '.');
  ASSERT_TRUE(client_.CreateStream("loud", config).ok());
  Watch stalled = client_.StartWatch("loud");
  const Watch stalled_until_shutdown = client_.StartWatch("loud");

  const std::vector<double> values = Episodes(500);
  v1::Ack ack;
  for (int round = 0; round < 100 && ack.revision() < 30'000; ++round) {
    ack = client_.Push("loud", {kWidth}, RowsOf(values)).value();
  }
  ASSERT_GE(ack.revision(), 30'000);
  auto next = stalled.Next();
  for (uint64_t revision = 1; next.ok(); ++revision) {
    ASSERT_EQ(next->event().revision(), revision);
    ASSERT_LT(revision, ack.revision());
    next = stalled.Next();
  }
  EXPECT_THAT(next, Fails(kOutOfRange, "the oldest revision is"));

  // This takes many listings.
  const v1::ListAlarmsResponse listed = client_.ListAlarms("loud").value();
  EXPECT_GT(listed.alarms_size(), 2000);
  EXPECT_EQ(listed.alarms_size() + listed.dropped_alarms(),
            client_.GetStatus("loud").value().alarms());
  EXPECT_EQ(server_.Stop(), 0);
}

}  // namespace
}  // namespace lockstep
