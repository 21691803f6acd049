// What an alarm says is true in the user's units, and each event pages at its own time.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "tests/support/realistic.h"
#include "tests/support/streams.h"

namespace lockstep {
namespace {

// Each channel wanders around 100 with a spread of 1.
TestStream Sluggish(size_t rows, size_t channels) {
  TestStream stream(rows, channels);
  stream.Filter(0.98);
  stream.Change({0, rows}, {0, channels}, [](double z, size_t, size_t) { return 100 + z / 5; });
  return stream;
}

TEST(Truth, ExpectedIsWhatTheChannelWouldBeWithoutAGradualFault) {
  TestStream stream = Sluggish(2150, 6);
  stream.Change({2000, 2150}, {3, 4}, [](double value, size_t row, size_t) {
    return value + std::min(static_cast<double>(row - 2000), 20.0);
  });
  const v1::Alarm alarm = stream.Scan().at(0);
  EXPECT_FALSE(alarm.has_closed_row());
  EXPECT_NEAR(alarm.channels(0).expected(), 100, 1.5);
  EXPECT_NEAR(alarm.channels(0).observed(), 118, 3);  // the ramp is part of the mean
  EXPECT_GT(alarm.channels(0).score(), 0);
}

TEST(Truth, BackToNormalWaitsForTheLevelAndKeepsTheEventsFigures) {
  TestStream stream = Sluggish(2300, 6);
  stream.Shift({2000, 2120}, {3, 4}, -15);
  const std::vector<v1::Alarm> alarms = stream.Scan();
  ASSERT_EQ(alarms.size(), 1) << Summary(alarms);
  EXPECT_EQ(alarms[0].close_reason(), v1::CLOSE_REASON_RECOVERED);
  EXPECT_NEAR(alarms[0].closed_row(), 2140, 15);
  EXPECT_NEAR(alarms[0].channels(0).observed(), 85, 2);
}

TEST(Truth, AStepOfNeighboursThatShareFactorsIsToldAsAShift) {
  constexpr size_t kChannels = 1024;
  RealisticRows<float> rows(kChannels);
  v1::StreamConfig config = TestStream(1, kChannels).config;
  config.clear_settings();
  Monitor monitor = Monitor::Create(config).value();
  int steps = 0;
  for (const v1::Alarm& alarm : LatestAlarms(monitor.Apply(Rows{rows.Next(4700).values}))) {
    if (alarm.opened_row() < 1500 || (alarm.opened_row() + 1) % 1500 > 20) continue;
    EXPECT_EQ(alarm.pattern(), v1::PATTERN_SHIFT) << alarm.opened_row();
    ++steps;
  }
  EXPECT_EQ(steps, 3);
}

// Once the market is taken out, other stocks seem to move against the group, and may be named.
TEST(Truth, CorrelationIsThatOfTheValuesThemselves) {
  for (uint32_t seed = 1; seed <= 12; ++seed) {
    SCOPED_TRACE(seed);
    TestStream stream(2150, 48, seed);
    for (size_t row = 0; row < 2150; ++row) {
      const double market = stream.Normal();
      const double group = row < 2000 ? 0 : std::sqrt(2) * stream.Normal();
      for (size_t i = 0; i < 48; ++i) stream.at(row, i) += market + (i - 8 < 12 ? group : 0);
    }
    const std::vector<v1::Alarm> alarms = stream.Scan();
    const auto alarm =
        std::ranges::find_if(alarms, [](const v1::Alarm& one) { return one.opened_row() >= 2000; });
    ASSERT_NE(alarm, alarms.end());
    EXPECT_GT(NamingScore(*alarm, Numbered({8, 20})), 0.85);
    EXPECT_NEAR(alarm->correlation(), 0.75, 0.12);
    EXPECT_NEAR(alarm->usual_correlation(), 0.5, 0.12);
  }
}

TEST(Truth, ObservedInATieIsItsMeanAndNotItsFirstRow) {
  TestStream stream(2150, 32);
  stream.Tie({2000, 2150}, Span{8, 16}, 0.8);
  stream.Fill({2000, 2001}, {8, 16}, 3.9);
  const std::vector<v1::Alarm> alarms = stream.Scan();
  ASSERT_EQ(OpenedIn(alarms, {2000, 2150}), 1) << Summary(alarms);
  EXPECT_GE(alarms.back().channels_size(), 8);
  for (const v1::NamedChannel& channel : alarms.back().channels())
    EXPECT_NEAR(channel.observed(), 0, 0.6) << channel.name();
}

TEST(Truth, AGrosslyWiderSpreadIsToldAsASpread) {
  TestStream stream(1060, 6);
  stream.Change({1000, 1060}, {2, 3}, [](double z, size_t, size_t) { return 20 * z; });
  const v1::Alarm alarm = stream.Scan().at(0);
  EXPECT_EQ(alarm.pattern(), v1::PATTERN_SPREAD);
  EXPECT_GT(alarm.channels(0).score(), 0);
}

TEST(Truth, EachChannelHasItsOwnOnset) {
  TestStream stream(1100, 12);
  stream.SetTimes(60);
  for (const size_t i : {0, 1, 2}) stream.Shift({1000 + 7 * i, 1100}, {i, i + 1}, 10);
  const std::vector<v1::Alarm> alarms = stream.Scan();
  ASSERT_EQ(alarms.size(), 1) << Summary(alarms);
  ASSERT_EQ(Names(alarms[0]), Numbered({0, 3}));
  EXPECT_EQ(alarms[0].opening().channels(), 1);
  for (const v1::NamedChannel& channel : alarms[0].channels()) {
    EXPECT_NEAR(channel.onset_row(), 1000 + 7 * std::stoi(channel.name()), 1);
    EXPECT_EQ(channel.onset_time().seconds() * 1'000'000'000, stream.times[channel.onset_row()]);
  }
}

TEST(Paging, AMajorEventUnderAMinorAlarmHasItsOwn) {
  for (const v1::Baseline baseline : {v1::BASELINE_LEARN, v1::BASELINE_STANDARD}) {
    for (const size_t crash : {1030, 1150}) {
      TestStream stream(1190, 64);
      stream.config.mutable_settings()->set_baseline(baseline);
      stream.Change({1000, 1190}, {5, 6}, [](double z, size_t, size_t) { return z / 10; });
      stream.Shift({crash, 1190}, {30, 50}, -8);
      const std::vector<v1::Alarm> alarms = stream.Scan();
      ASSERT_EQ(alarms.size(), 2) << Summary(alarms);
      EXPECT_EQ(alarms[1].opened_row(), crash);
      EXPECT_GT(NamingScore(alarms[1], Numbered({30, 50})), 0.9);
    }
  }
}

TEST(Paging, ComesAgainOnlyIfTheAlarmGrowsFarWider) {
  for (const size_t channels : {1, 6}) {
    TestStream stream(1190, 20);
    for (size_t i = 0; i < channels; ++i) stream.Shift({1000 + 20 * i, 1190}, {i, i + 1}, 10);
    const std::vector<v1::AlarmEvent> events =
        Monitor::Create(stream.config)->Apply(stream.Slice({0, 1190}));
    ASSERT_EQ(LatestAlarms(events).size(), 1);
    EXPECT_EQ(std::ranges::count(events, v1::AlarmEvent::KIND_ESCALATED, &v1::AlarmEvent::kind),
              channels > 1 ? 1 : 0);
  }
}

TEST(Paging, SparesTheRepairOfALongFaultButNotItsReturn) {
  TestStream stream = Sluggish(4000, 6);
  stream.Shift({2000, 3000}, {3, 4}, 15);
  stream.Shift({3500, 4000}, {3, 4}, 15);
  const std::vector<v1::Alarm> alarms = stream.Scan();
  ASSERT_EQ(alarms.size(), 2) << Summary(alarms);
  EXPECT_EQ(alarms[0].close_reason(), v1::CLOSE_REASON_LASTED);
  EXPECT_EQ(alarms[1].opened_row(), 3500);
}

TEST(Paging, SparesTheRepairOfAHugeFault) {
  TestStream stream(2000, 6);
  stream.Shift({1000, 1600}, {2, 3}, 1000);
  const std::vector<v1::Alarm> alarms = stream.Scan();
  EXPECT_EQ(OpenedIn(alarms, {1000, 1002}), 1);
  EXPECT_EQ(OpenedIn(alarms, {1600, 2000}), 0) << Summary(alarms);
}

TEST(Paging, HearsAFallToALevelThatWasLeftLongAgo) {
  TestStream stream(3100, 6);
  stream.Shift({500, 3000}, {3, 4}, 15);
  const std::vector<v1::Alarm> alarms = stream.Scan();
  ASSERT_EQ(alarms.size(), 2) << Summary(alarms);
  EXPECT_EQ(alarms[1].opened_row(), 3000);
}

}  // namespace
}  // namespace lockstep
