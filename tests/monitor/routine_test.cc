// With nothing configured, a stream's routine is quiet and a break in it is an alarm.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <chrono>
#include <cmath>

#include "lockstep/v1/saved.pb.h"
#include "service/monitor/phrases.h"
#include "tests/support/streams.h"

namespace lockstep {
namespace {

using testing::ElementsAre;

constexpr int64_t kMonday = 1'609'718'400;  // 2021-01-04
constexpr size_t kDay = 288;                // at five minutes a row

// The one alarm from that row on.
v1::Alarm OnlyAlarmFrom(const TestStream& stream, size_t row) {
  std::vector<v1::Alarm> alarms = stream.Scan();
  std::erase_if(alarms, [&](const v1::Alarm& alarm) { return alarm.opened_row() < row; });
  EXPECT_EQ(alarms.size(), 1) << Summary(alarms);
  return alarms.empty() ? v1::Alarm() : alarms[0];
}

std::vector<std::string> Routines(const TestStream& stream, size_t rows) {
  Monitor monitor = Monitor::Create(stream.config).value();
  monitor.Apply(stream.Slice({0, rows}));
  const v1::StreamStatus status = monitor.Status();
  std::vector<std::string> routines;
  for (const v1::Routine& routine : status.routines())
    routines.push_back(routine.channel() + " " + RoutineText(routine));
  return routines;
}

// Channel 0 spikes at about 06:00 on each weekday of three weeks. The last Friday is left out.
TestStream NightlyJob() {
  TestStream stream = Promising(100'000, 19 * kDay, 4);
  stream.SetTimes(300, kMonday);
  for (size_t day = 0; day < 18; ++day) {
    const size_t start = day * kDay + 71 + day % 3;
    if (day % 7 < 5) stream.Shift({start, start + 4}, {0, 1}, 25);
  }
  return stream;
}
constexpr size_t kLastJob = 18 * kDay + 72;

TEST(Habit, IsLearnedAndQuietThoughItRestsAtWeekends) {
  TestStream stream = NightlyJob();
  stream.Shift({kLastJob, kLastJob + 4}, {0, 1}, 25);
  const std::vector<v1::Alarm> alarms = stream.Scan();
  EXPECT_GE(OpenedIn(alarms, {0, 7 * kDay}), 1);
  EXPECT_EQ(OpenedIn(alarms, {11 * kDay, 19 * kDay}), 0) << Summary(alarms);
  EXPECT_THAT(Routines(stream, stream.rows()),
              ElementsAre(testing::MatchesRegex("0 spikes daily at 0(5:5|6:0).")));
}

TEST(Habit, AlarmsAndSaysWhichWayItIsBroken) {
  const auto fault = [](const TestStream& stream) {
    const v1::Alarm alarm = OnlyAlarmFrom(stream, 11 * kDay);
    return alarm.channels().empty() ? v1::ROUTINE_BREAK_UNSPECIFIED
                                    : alarm.channels(0).routine_break();
  };
  TestStream skipped = NightlyJob();
  skipped.config.mutable_settings()->mutable_false_alarm_every()->set_rows(10'000);
  EXPECT_EQ(fault(skipped), v1::ROUTINE_BREAK_MISSED);

  TestStream larger = NightlyJob();
  larger.Shift({kLastJob, kLastJob + 4}, {0, 1}, 75);
  EXPECT_EQ(fault(larger), v1::ROUTINE_BREAK_LARGER);

  TestStream longer = NightlyJob();
  longer.Shift({kLastJob, kLastJob + 40}, {0, 1}, 25);
  EXPECT_EQ(fault(longer), v1::ROUTINE_BREAK_LONGER);

  TestStream again = NightlyJob();
  again.Shift({kLastJob, kLastJob + 4}, {0, 1}, 25);
  again.Shift({kLastJob + 72, kLastJob + 76}, {0, 1}, 25);
  EXPECT_EQ(fault(again), v1::ROUTINE_BREAK_OFF_SCHEDULE);
}

TEST(Habit, KeepsToTheEndsOfMonths) {
  using namespace std::chrono;
  TestStream stream = Promising(10'000, 1000, 3);
  stream.SetTimes(86'400, kMonday);
  for (size_t row = 0; row < 1000; ++row) {
    if (year_month_day(sys_days(2021y / 1 / 5) + days(row)).day() == 1d)
      stream.Shift({row, row + 1}, {1, 2}, 25);
  }
  stream.Shift({985, 986}, {1, 2}, 25);
  const v1::Alarm alarm = OnlyAlarmFrom(stream, 365);
  EXPECT_EQ(alarm.opened_row(), 985);
  EXPECT_GT(alarm.rarity(), 10);  // as if it never spiked
  EXPECT_THAT(Routines(stream, 900),
              ElementsAre("1 spikes on the last day of each month at 00:00"));
}

// Channel 0 is a set point, and 1 to 3 follow it with a noise of 1.
TestStream SetPoints() {
  TestStream stream = Promising(100'000, 14'000, 5);
  double point = 0;
  for (size_t row = 0; row < stream.rows(); ++row) {
    if (stream.Uniform() < 0.005) point = 40 * std::floor(4 * stream.Uniform());
    stream.at(row, 0) = point;
    for (const size_t i : {1, 2, 3}) stream.at(row, i) += point * static_cast<double>(i) / 2;
  }
  return stream;
}

TEST(Companions, ExplainASetPointButNotAMissOfIt) {
  TestStream stream = SetPoints();
  stream.Shift({13'900, 14'000}, {2, 3}, -12);
  const v1::Alarm alarm = OnlyAlarmFrom(stream, 7000);
  ASSERT_EQ(Names(alarm), Numbered({2, 3}));
  EXPECT_NEAR(alarm.opened_row(), 13'900, 10);
  EXPECT_NEAR(alarm.channels(0).observed() - alarm.channels(0).expected(), -12, 1);
  EXPECT_THAT(alarm.channels(0).companions(), ElementsAre("0"));
  EXPECT_THAT(Routines(stream, 13'000), ElementsAre("1 follows 0", "2 follows 0", "3 follows 0"));
}

TEST(Companions, AreBlamedWhenTheirFollowersAllLeaveThem) {
  TestStream stream = SetPoints();
  stream.Shift({13'900, 14'000}, {0, 1}, -15);
  const v1::Alarm alarm = OnlyAlarmFrom(stream, 7000);
  ASSERT_FALSE(alarm.channels().empty());
  EXPECT_EQ(alarm.channels(0).name(), "0");
  EXPECT_NEAR(alarm.channels(0).observed() - alarm.channels(0).expected(), -15, 2);
}

TEST(Companions, LeaveAFollowerWatchedWhenTheyGo) {
  TestStream stream = SetPoints();
  stream.Fill({12'000, 14'000}, {0, 1}, NAN);
  stream.Change({12'000, 14'000}, {1, 4}, [&](double, size_t, size_t) { return stream.Normal(); });
  stream.Shift({13'900, 14'000}, {2, 3}, 12);
  EXPECT_TRUE(Names(OnlyAlarmFrom(stream, 13'000)).contains("2"));
}

TEST(Companions, KeepThePromiseThoughTheyShareTheirLeadersNoise) {
  size_t false_alarms = 0;
  for (uint32_t seed = 1; seed <= 10; ++seed) {
    TestStream stream = Promising(10'000, 14'100, 6, seed);
    stream.Filter(0.5);
    double weather = 0;
    for (size_t row = 0; row < stream.rows(); ++row) {
      weather = 0.998 * weather + stream.Normal();
      for (size_t i = 0; i < 6; ++i)
        stream.at(row, i) += weather * (1 + static_cast<double>(i) / 4);
    }
    stream.Shift({14'000, 14'100}, {2, 3}, 15);
    const std::vector<v1::Alarm> alarms = stream.Scan();
    false_alarms += OpenedIn(alarms, {4000, 14'000});
    EXPECT_EQ(OpenedIn(alarms, {14'000, 14'010}), 1) << seed;
  }
  EXPECT_LE(false_alarms, 15);  // 10 are promised
}

TEST(Companions, AreNotFoundAmongRandomWalks) {
  TestStream stream(9000, 40);
  stream.Filter(1);
  stream.Change({0, 9000}, {1, 2}, [&](double, size_t row, size_t) {
    return 2 * stream.at(row, 0) + stream.Normal();
  });
  EXPECT_THAT(Routines(stream, 9000), ElementsAre(testing::AnyOf("1 follows 0", "0 follows 1")));
}

TEST(Absence, IsAnAlarmOnlyWhereItIsNew) {
  TestStream stream = Promising(10'000, 9000, 4);
  for (size_t row = 100; row < 8500; row += 700)
    stream.Fill({row, row + 200 + row % 90}, {0, 1}, NAN);
  stream.Fill({5000, 5002}, {2, 3}, NAN);
  stream.Fill({8800, 8900}, {1, 2}, NAN);
  const v1::Alarm alarm = OnlyAlarmFrom(stream, 2000);
  EXPECT_EQ(Headline(alarm), "1 channel fell silent");
  EXPECT_EQ(Names(alarm), Numbered({1, 2}));
  EXPECT_EQ(alarm.onset_row(), 8800);
  EXPECT_LT(alarm.opened_row(), 8815);
  EXPECT_NEAR(alarm.closed_row(), 8910, 2);
}

TEST(Absence, OfEveryChannelIsNeverInOrder) {
  TestStream stream = Promising(10'000, 3000, 4);
  stream.Fill({1000, 3000}, {0, 4}, NAN);
  const v1::Alarm alarm = OnlyAlarmFrom(stream, 1000);
  EXPECT_EQ(Names(alarm), Numbered({0, 4}));
  EXPECT_FALSE(alarm.has_closed_row());
}

TEST(Absence, OfALogReturnIsToldAsAPriceOfZero) {
  TestStream stream(600, 3);
  stream.config.mutable_settings()->set_transform(v1::TRANSFORM_LOG_RETURN);
  stream.Shift({0, 600}, {0, 3}, 100);
  stream.Fill({500, 600}, {1, 2}, 0);
  const v1::Alarm alarm = OnlyAlarmFrom(stream, 0);
  EXPECT_EQ(Headline(alarm), "1 channel fell to zero or below");
  EXPECT_EQ(alarm.opened_row(), 500);
}

TEST(Routine, SawtoothsAnglesAndRareCountsAreQuietAndADiskThatFillsFasterIsNot) {
  size_t false_alarms = 0;
  for (uint32_t seed = 1; seed <= 4; ++seed) {
    TestStream stream = Promising(10'000, 20'000, 5, seed);
    std::array<double, 3> totals{};
    for (size_t row = 0; row < stream.rows(); ++row) {
      stream.at(row, 0) = std::fmod(totals[0] += 8 + 4 * stream.Normal(), 700);
      stream.at(row, 1) = std::fmod(3600 + (totals[1] += 5 * stream.Normal()), 360);
      stream.at(row, 2) = stream.Uniform() < 0.003 ? 1 : 0;
      stream.at(row, 3) = totals[2] += (row < 19'800 ? 2 : 4) + 1.4 * stream.Normal();
    }
    const std::vector<v1::Alarm> alarms = stream.Scan();
    false_alarms += OpenedIn(alarms, {5000, 19'800});
    EXPECT_EQ(OpenedIn(alarms, {19'800, 19'920}), 1) << seed;
    EXPECT_TRUE(Names(alarms.back()).contains("3"));
  }
  EXPECT_LE(false_alarms, 14);  // 6 are promised
}

TEST(Routine, SurvivesARestart) {
  for (const TestStream& stream : {NightlyJob(), SetPoints()}) {
    Monitor whole = Monitor::Create(stream.config).value();
    Monitor cut = Monitor::Create(stream.config).value();
    whole.Apply(stream.Slice({0, stream.rows()}));
    for (size_t row = 0; row < stream.rows(); row += 361) {
      cut.Apply(stream.Slice({row, std::min(row + 361, stream.rows())}));
      cut = Monitor::Restore(cut.Save()).value();
    }
    EXPECT_GT(whole.Status().routines_size(), 0);
    EXPECT_TRUE(cut.Save().SerializeAsString() == whole.Save().SerializeAsString());
  }
}

}  // namespace
}  // namespace lockstep
