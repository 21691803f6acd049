// Streams as they really are: gappy, stuck, rescaled, cyclic and full of bad values.
#include <gtest/gtest.h>

#include <cmath>

#include "tests/support/streams.h"

namespace lockstep {
namespace {

constexpr int64_t kHour = 3600;

// The stream must raise one alarm: for a shift of channel 1 that is planted here, near its end.
void ExpectOnlyTheLateShift(TestStream& stream, double size = 12) {
  const size_t start = stream.rows() - 30;
  stream.Shift({start, stream.rows()}, {1, 2}, size);
  const std::vector<v1::Alarm> alarms = stream.Scan();
  ASSERT_EQ(alarms.size(), 1) << Summary(alarms);
  EXPECT_GE(alarms[0].opened_row(), start);
  EXPECT_EQ(alarms[0].channels(0).name(), "1");
}

v1::StreamStatus FinalStatus(const TestStream& stream) {
  Monitor monitor = *Monitor::Create(stream.config);
  monitor.Apply(stream.Slice({0, stream.rows()}));
  return monitor.Status();
}

TEST(AwkwardStream, SparseAndSilentChannelsWaitWhileTheRestAreWatched) {
  TestStream stream(1000, 6);
  stream.Change({0, 1000}, {4, 6}, [](double z, size_t row, size_t channel) {
    return channel == 4 && row % 50 == 0 ? z : NAN;
  });
  const v1::StreamStatus status = FinalStatus(stream);
  EXPECT_EQ(status.state(), v1::STATE_OK);
  ASSERT_EQ(status.waiting_size(), 2);
  EXPECT_EQ(status.waiting(0).name(), "4");
  EXPECT_EQ(status.waiting(0).values_seen(), 20);
  EXPECT_EQ(status.waiting(1).values_seen(), 0);
  EXPECT_EQ(status.waiting(1).values_needed(), 100);
  ExpectOnlyTheLateShift(stream);
}

TEST(AwkwardStream, ChannelsThatGoMissingTogetherDoNotSeemToMoveTogether) {
  TestStream stream(3000, 32);
  stream.Filter(0.9);
  stream.Shift({0, 3000}, {0, 32}, 100);
  for (size_t row = 1000; row < 2900; row += 100) stream.Fill({row, row + 40}, {8, 24}, NAN);
  ExpectOnlyTheLateShift(stream, 30);
}

TEST(AwkwardStream, AbsurdValuesAreCountedAndLeaveNoTrace) {
  TestStream stream(1000, 8);
  stream.at(3, 1) = HUGE_VAL;
  stream.at(5, 1) = 1e300;
  stream.at(400, 1) = -HUGE_VAL;
  stream.at(500, 1) = 1e38;
  EXPECT_EQ(FinalStatus(stream).unusable_values(), 4);
  stream.at(0, 1) = 1e30;  // too early to be known as absurd
  ExpectOnlyTheLateShift(stream);
}

TEST(AwkwardStream, AConstantChannelsFirstMoveIsSeen) {
  TestStream stream(800, 8);
  stream.Fill({0, 800}, {1, 3}, 5);
  EXPECT_TRUE(FinalStatus(stream).waiting(0).constant());
  ExpectOnlyTheLateShift(stream, 0.001);
}

TEST(AwkwardStream, AStuckChannelIsOneAlarmAndOthersComeAndGo) {
  TestStream stream(2000, 12);
  stream.Fill({600, 2000}, {5, 6}, 1.7);
  stream.Shift({720, 760}, {9, 10}, 6);
  const std::vector<v1::Alarm> alarms = stream.Scan();
  ASSERT_EQ(alarms.size(), 2);
  EXPECT_EQ(alarms[0].pattern(), v1::PATTERN_STUCK);
  EXPECT_EQ(Names(alarms[0]), Numbered({5, 6}));
  EXPECT_LT(alarms[0].opened_row(), 615);
  EXPECT_EQ(Names(alarms[1]), Numbered({9, 10}));
  EXPECT_LT(alarms[1].closed_row(), alarms[0].closed_row());
}

TEST(AwkwardStream, RescalingChangesNoAlarm) {
  for (const v1::Transform transform : {v1::TRANSFORM_NONE, v1::TRANSFORM_DIFF}) {
    TestStream stream(3000, 10);
    stream.config.mutable_settings()->mutable_false_alarm_every()->set_rows(100);
    stream.config.mutable_settings()->set_transform(transform);
    const std::vector<v1::Alarm> plain = stream.Scan();
    stream.Change({0, 3000}, {0, 10}, [](double z, size_t, size_t channel) {
      return (z + 1e6) * std::pow(1e6, static_cast<double>(channel) - 5);
    });
    const std::vector<v1::Alarm> scaled = stream.Scan();
    ASSERT_GE(plain.size(), 3);
    ASSERT_EQ(scaled.size(), plain.size());
    for (size_t i = 0; i < plain.size(); ++i) {
      EXPECT_EQ(scaled[i].opened_row(), plain[i].opened_row());
      EXPECT_EQ(Names(scaled[i]), Names(plain[i]));
    }
  }
}

TEST(AwkwardStream, CountersResetWrapAndMissAScrapeInSilence) {
  TestStream stream(1500, 8);
  stream.config.mutable_settings()->set_transform(v1::TRANSFORM_COUNTER);
  stream.Shift({0, 1500}, {0, 8}, 100);
  stream.Shift({900, 901}, {0, 8}, 100);
  stream.SetTimes(15);
  for (size_t row = 900; row < 1500; ++row) stream.times[row] += 15'000'000'000;
  stream.Filter(1);
  stream.Shift({700, 1500}, {0, 8}, -69'000);
  stream.Change({0, 1500}, {3, 4},
                [](double count, size_t, size_t) { return std::fmod(count, 8192); });
  ExpectOnlyTheLateShift(stream, 20);
}

TEST(AwkwardStream, AGapOfAMonthRaisesNothing) {
  for (const v1::Transform transform : {v1::TRANSFORM_NONE, v1::TRANSFORM_DIFF}) {
    TestStream stream(1500, 16);
    stream.config.mutable_settings()->set_transform(transform);
    stream.Change({800, 801}, {0, 16}, [](double z, size_t, size_t) { return 200 * z; });
    stream.Filter(1);
    stream.SetTimes(60);
    for (size_t row = 800; row < 1500; ++row) stream.times[row] += 720 * kHour * 1'000'000'000;
    ExpectOnlyTheLateShift(stream, 60);
  }
}

TEST(AwkwardStream, AShortGapDoesNotHideALargeStep) {
  TestStream stream(1000, 4);
  stream.Filter(0.98);
  stream.SetTimes(60);
  for (size_t row = 970; row < 1000; ++row) stream.times[row] += 360'000'000'000;
  ExpectOnlyTheLateShift(stream, 500);
}

TEST(AwkwardStream, RoundingOnARampOrAConstantIsNotWatched) {
  TestStream stream(10'000, 4);
  stream.Change({0, 10'000}, {2, 3},
                [](double, size_t row, size_t) { return 0.1 * static_cast<double>(row); });
  stream.Change({0, 10'000}, {1, 2},
                [](double z, size_t, size_t) { return z > 0 ? 0.3 : 0.1 + 0.2; });
  ExpectOnlyTheLateShift(stream, 50);
}

TEST(AwkwardStream, AChannelIsWatchedAgainAfterAFaultValueOrANewScale) {
  TestStream faulty(2000, 5);
  TestStream rescaled = faulty;
  faulty.Fill({800, 1040}, {1, 2}, -9999);
  rescaled.Change({800, 2000}, {1, 2}, [](double z, size_t, size_t) { return z / 1000; });
  faulty.Shift({1970, 2000}, {1, 2}, 10);
  rescaled.Shift({1970, 2000}, {1, 2}, 0.01);
  for (const TestStream* stream : {&faulty, &rescaled}) {
    const std::vector<v1::Alarm> alarms = stream->Scan();
    ASSERT_EQ(alarms.size(), 2) << Summary(alarms);
    EXPECT_GE(alarms[1].opened_row(), 1970);
  }
}

TEST(AwkwardStream, DailyAndWeeklyCyclesFollowTheLocalClock) {
  // Hourly rows from Monday 2024-01-01 in Paris, where summer time starts on row 2162.
  constexpr size_t kRows = 2600;
  TestStream stream(kRows, 6);
  stream.SetTimes(kHour, 1'704'063'600);
  stream.config.mutable_settings()->set_timezone("Europe/Paris");
  stream.config.mutable_settings()->set_warmup(1200);
  stream.Change({0, kRows}, {0, 6}, [](double z, size_t row, size_t) {
    const size_t hour = row + (row >= 2162 ? 1 : 0);
    return z + (hour % 24 >= 9 && hour % 24 < 17 && hour / 24 % 7 < 5 ? 40 : 0);
  });
  EXPECT_EQ(FinalStatus(stream).cycles_size(), 2);
  ExpectOnlyTheLateShift(stream, 8);
}

TEST(AwkwardStream, ACycleInRowsIsFoundOrCanBeStated) {
  TestStream stream(2500, 6);
  stream.Change({0, 2500}, {0, 6},
                [](double z, size_t row, size_t) { return z + static_cast<double>(row % 50); });
  stream.config.mutable_settings()->set_warmup(1000);
  TestStream stated = stream;
  stated.config.mutable_settings()->mutable_cycle()->set_rows(100);
  EXPECT_EQ(FinalStatus(stream).cycles(0).period_rows(), 50);
  EXPECT_EQ(FinalStatus(stated).cycles(0).period_rows(), 100);
  ExpectOnlyTheLateShift(stream, 6);
  ExpectOnlyTheLateShift(stated, 6);
}

}  // namespace
}  // namespace lockstep
