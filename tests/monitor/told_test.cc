// What people can tell a stream. Each test shows the stream without it too.
#include <gtest/gtest.h>

#include <cmath>

#include "service/monitor/verdicts.h"
#include "tests/support/streams.h"

namespace lockstep {
namespace {

TEST(Limit, AlarmsInWarmUpAndIsNeverLearned) {
  TestStream stream(2000, 3);
  stream.Shift({5, 2000}, {1, 2}, 90);
  EXPECT_EQ(stream.Scan().size(), 0);

  stream.config.mutable_channels(1)->set_highest(80);
  const std::vector<v1::Alarm> alarms = stream.Scan();
  ASSERT_EQ(alarms.size(), 1) << Summary(alarms);
  EXPECT_EQ(alarms[0].pattern(), v1::PATTERN_LIMIT);
  EXPECT_EQ(alarms[0].opened_row(), 5);
  EXPECT_FALSE(alarms[0].has_closed_row());
  EXPECT_EQ(alarms[0].channels(0).expected(), 80);
  EXPECT_NEAR(alarms[0].channels(0).observed(), 90, 4);
}

TEST(Limit, AndTheShiftPastItAreOneAlarm) {
  TestStream stream(1200, 3);
  stream.config.mutable_channels(1)->set_lowest(-10);
  stream.Shift({1000, 1050}, {1, 2}, -20);
  const std::vector<v1::Alarm> alarms = stream.Scan();
  ASSERT_EQ(alarms.size(), 1) << Summary(alarms);
  EXPECT_EQ(alarms[0].pattern(), v1::PATTERN_LIMIT);
  EXPECT_EQ(alarms[0].close_reason(), v1::CLOSE_REASON_RECOVERED);
}

TEST(Limit, ThatWasPassedForLongIsRepairedInSilence) {
  TestStream stream(1800, 4);
  stream.config.mutable_channels(0)->set_highest(6);
  stream.Shift({1000, 1400}, {0, 1}, 10);
  const std::vector<v1::Alarm> alarms = stream.Scan();
  ASSERT_EQ(alarms.size(), 1) << Summary(alarms);
  EXPECT_EQ(alarms[0].pattern(), v1::PATTERN_LIMIT);
}

// It takes a step far outside its range, and later its follower has a fault.
TEST(Input, ExplainsOthersAndRaisesNothing) {
  TestStream stream(6000, 3);
  for (size_t row = 0; row < 6000; ++row) {
    stream.at(row, 0) =
        30 * std::sin(static_cast<double>(row) / 70 + std::sin(static_cast<double>(row) / 333)) +
        (row < 5000 ? 0 : 200);
    stream.at(row, 1) += stream.at(row, 0);
  }
  stream.Shift({5800, 6000}, {1, 2}, 12);
  EXPECT_GE(OpenedIn(stream.Scan(), {5000, 5010}), 1);

  stream.config.mutable_channels(0)->set_input(true);
  const std::vector<v1::Alarm> alarms = stream.Scan();
  ASSERT_EQ(OpenedIn(alarms, {3000, 6000}), 1) << Summary(alarms);
  EXPECT_NEAR(alarms.back().opened_row(), 5800, 4);
  EXPECT_EQ(Names(alarms.back()), Numbered({1, 2}));
}

void MakePeers(v1::StreamConfig& config) {
  for (v1::Channel& channel : *config.mutable_channels()) channel.set_peers("all");
}

TEST(Peers, ShowOneThatRunsHotFromTheStart) {
  TestStream stream(1000, 200);
  stream.Shift({0, 1000}, {77, 78}, 24);
  EXPECT_EQ(stream.Scan().size(), 0);

  MakePeers(stream.config);
  const std::vector<v1::Alarm> alarms = stream.Scan();
  ASSERT_EQ(alarms.size(), 1) << Summary(alarms);
  EXPECT_EQ(alarms[0].pattern(), v1::PATTERN_APART);
  EXPECT_EQ(Names(alarms[0]), Numbered({77, 78}));
  EXPECT_EQ(alarms[0].close_reason(), v1::CLOSE_REASON_LASTED);
}

// Six pods with a latency of about 20 are replaced by six at `latency`.
std::vector<v1::Alarm> Deploy(double latency, bool peers) {
  TestStream stream(1100, 6);
  stream.Shift({0, 1000}, {0, 6}, 20);
  stream.Shift({1000, 1100}, {0, 6}, latency);
  if (peers) MakePeers(stream.config);
  Monitor monitor = Monitor::Create(stream.config).value();
  monitor.Apply(stream.Slice({0, 1000}));
  v1::StreamConfig config = monitor.config();
  for (v1::Channel& channel : *config.mutable_channels()) channel.set_name("new " + channel.name());
  monitor.Apply(Reconfigure{config});
  return LatestAlarms(monitor.Apply(stream.Slice({1000, 1100})));
}

TEST(Peers, JudgeNewcomersFromTheirFirstRows) {
  EXPECT_EQ(Deploy(200, false).size(), 0);
  EXPECT_EQ(Deploy(20, true).size(), 0);
  const std::vector<v1::Alarm> alarms = Deploy(200, true);
  ASSERT_EQ(alarms.size(), 1) << Summary(alarms);
  EXPECT_LT(alarms[0].opened_row(), 1025);
  EXPECT_EQ(alarms[0].channels_size(), 6);
  EXPECT_NEAR(alarms[0].channels(0).expected(), 20, 1);
}

// Of eight pods, the last two begin at row 1000 unless they never do, and some of the first stop.
std::vector<v1::Alarm> Turnover(size_t stopping, bool newcomers) {
  TestStream stream = Promising(100'000, 1150, 8);
  MakePeers(stream.config);
  stream.Shift({0, newcomers ? 1000UZ : 1150UZ}, {6, 8}, NAN);
  stream.Shift({1003, 1150}, {0, stopping}, NAN);
  return stream.Scan();
}

TEST(Peers, EachNewcomerExcusesOneSilence) {
  EXPECT_EQ(Turnover(2, true).size(), 0);
  for (const auto& alarms : {Turnover(3, true), Turnover(1, false)}) {
    ASSERT_EQ(alarms.size(), 1) << Summary(alarms);
    EXPECT_EQ(alarms[0].pattern(), v1::PATTERN_SILENT);
    EXPECT_EQ(alarms[0].channels_size(), 1);
  }
}

// Hourly rows from Monday 2021-01-04, busy on weekdays. Wednesday 2021-03-03 is as idle as a
// Sunday.
TestStream WorkingWeeks() {
  TestStream stream = Promising(100'000, 63 * 24, 2);
  stream.SetTimes(3600, 1'609'718'400);
  stream.Change({0, stream.rows()}, {0, 2}, [](double z, size_t row, size_t) {
    return z + (row / 24 % 7 < 5 && row / 24 != 58 ? 30 : 0);
  });
  return stream;
}

TEST(Holiday, IsLikeASundayOrIsSkipped) {
  constexpr Span kLastWeek = {56 * 24, 63 * 24};
  EXPECT_GE(OpenedIn(WorkingWeeks().Scan(), kLastWeek), 1);

  TestStream holiday = WorkingWeeks();
  holiday.config.mutable_settings()->set_holidays("2020-12-25, 2021-03-03");
  EXPECT_EQ(OpenedIn(holiday.Scan(), kLastWeek), 0) << Summary(holiday.Scan());
  holiday.Shift({58 * 24 + 9, 58 * 24 + 17}, {0, 1}, 30);
  EXPECT_EQ(OpenedIn(holiday.Scan(), kLastWeek), 1);

  holiday.config.mutable_settings()->set_skip_days("2021-03-03");
  EXPECT_EQ(OpenedIn(holiday.Scan(), kLastWeek), 0) << Summary(holiday.Scan());
  holiday.config.mutable_settings()->set_skip_days("2021-02-30");
  EXPECT_EQ(Monitor::Create(holiday.config).status().message(),
            "days are written as 2025-12-25,2026-01-01, not \"2021-02-30\"");
}

// Gives a verdict on the stream's first alarm at that row, and returns all of its alarms.
std::vector<v1::Alarm> Judged(TestStream& stream, v1::Verdict::Kind kind, size_t row) {
  Monitor monitor = Monitor::Create(stream.config).value();
  std::vector<v1::AlarmEvent> events = monitor.Apply(stream.Slice({0, row}));
  v1::Verdict verdict;
  verdict.set_kind(kind);
  *verdict.mutable_alarm() = LatestAlarms(events).at(0);
  stream.config = monitor.config();
  AddVerdict(verdict, row, stream.config);
  events.append_range(monitor.Apply(Reconfigure{stream.config}));
  events.append_range(monitor.Apply(stream.Slice({row, stream.rows()})));
  return LatestAlarms(events);
}

TEST(Verdict, NormalQuietsTheLikeButNotTheLargerUntilItIsWithdrawn) {
  TestStream stream(4000, 4);
  stream.Shift({1000, 1030}, {1, 2}, 12);
  stream.Shift({2000, 2030}, {1, 2}, 12);
  stream.Shift({2500, 2530}, {2, 3}, 12);
  stream.Shift({3000, 3030}, {1, 2}, 40);
  EXPECT_EQ(stream.Scan().size(), 4);

  const std::vector<v1::Alarm> alarms = Judged(stream, v1::Verdict::KIND_NORMAL, 1500);
  EXPECT_EQ(alarms.size(), 3) << Summary(alarms);
  EXPECT_EQ(OpenedIn(alarms, {2000, 2500}), 0);
  EXPECT_EQ(Summary(stream.Scan()), Summary(alarms)) << "a backtest equals the live stream";

  EXPECT_TRUE(WithdrawVerdict(1, 1800, stream.config).ok());
  EXPECT_EQ(stream.Scan().size(), 4);
  EXPECT_FALSE(WithdrawVerdict(1, 1900, stream.config).ok());
}

TEST(Verdict, RealKeepsAnOpenAlarmFromBeingLearned) {
  TestStream stream(2000, 4);
  stream.Tie({1000, 2000}, Span{0, 4}, 0.9);
  EXPECT_EQ(stream.Scan().at(0).close_reason(), v1::CLOSE_REASON_LASTED);
  EXPECT_FALSE(Judged(stream, v1::Verdict::KIND_REAL, 1100).at(0).has_closed_row());
}

TEST(Verdict, RealDoesNotOpenASecondAlarmBesideItsOwn) {
  TestStream stream(1600, 4);
  stream.Shift({1000, 1400}, {0, 1}, 20);
  const std::vector<v1::Alarm> alarms = Judged(stream, v1::Verdict::KIND_REAL, 1050);
  ASSERT_EQ(alarms.size(), 1) << Summary(alarms);
  EXPECT_GE(alarms[0].closed_row(), 1400);
}

TEST(Verdict, RealBringsBackAFaultThatWasLearned) {
  TestStream stream(2500, 4);
  stream.Shift({1000, 1900}, {1, 2}, 15);
  EXPECT_EQ(stream.Scan().size(), 1);
  const std::vector<v1::Alarm> alarms = Judged(stream, v1::Verdict::KIND_REAL, 1500);
  ASSERT_EQ(alarms.size(), 2) << Summary(alarms);
  EXPECT_EQ(alarms[1].pattern(), v1::PATTERN_KNOWN_FAULT);
  EXPECT_EQ(alarms[1].opened_row(), 1500);
  EXPECT_NEAR(alarms[1].closed_row(), 1910, 2);
}

}  // namespace
}  // namespace lockstep
