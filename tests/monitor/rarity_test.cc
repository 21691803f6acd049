// Rarity means what it says, and nothing that happened elsewhere or earlier hides an event.
#include <gtest/gtest.h>

#include <cmath>
#include <map>

#include "tests/support/streams.h"

namespace lockstep {
namespace {

// Whether an alarm that opened within so many rows of `row` names the channels.
bool Heard(const std::vector<v1::Alarm>& alarms, uint64_t row, uint64_t within,
           const std::set<std::string>& channels) {
  return std::ranges::any_of(alarms, [&](const v1::Alarm& alarm) {
    return alarm.opened_row() - row < within && NamingScore(alarm, channels) > 0.6;
  });
}

void MakeHeavyTailed(TestStream& stream, Span channels) {
  stream.Change({0, stream.rows()}, channels,
                [](double z, size_t, size_t) { return std::sinh(1.2 * z); });
}

TEST(Rarity, OfRComesAboutOnceInTenToTheR) {
  for (const bool heavy : {false, true}) {
    TestStream stream(100'000, 12);
    if (heavy) MakeHeavyTailed(stream, {0, 12});
    Monitor monitor = *Monitor::Create(stream.config);
    monitor.Apply(stream.Slice({0, stream.rows()}));
    ASSERT_EQ(monitor.rarities().size(), stream.rows());
    int excursions = 0;
    for (size_t row = 0, last = 0; row < stream.rows(); ++row) {
      if (monitor.rarities()[row] <= 3) continue;
      excursions += row - std::exchange(last, row) > 30 ? 1 : 0;
    }
    EXPECT_GT(excursions, 50) << heavy;
    EXPECT_LT(excursions, heavy ? 200 : 130);
  }
}

TEST(Rarity, OpensAnAlarmAtTheSettingAndIsKeptAtItsPeak) {
  TestStream stream(900, 10);
  stream.Shift({700, 702}, {2, 3}, 7);
  stream.Shift({702, 704}, {2, 3}, 30);
  Monitor monitor = *Monitor::Create(stream.config);
  const v1::Alarm alarm = LatestAlarms(monitor.Apply(stream.Slice({0, 900}))).at(0);
  const std::span<const float> rarities = monitor.rarities();
  const double level = std::log10(monitor.Status().false_alarm_every_rows());
  EXPECT_EQ(std::ranges::find_if(rarities, [&](float r) { return r > level; }) - rarities.begin(),
            alarm.opened_row());
  EXPECT_NEAR(alarm.opening().rarity(), rarities[alarm.opened_row()], 0.3);
  EXPECT_NEAR(alarm.rarity(), std::ranges::max(rarities), 0.01);
  EXPECT_GT(alarm.rarity(), alarm.opening().rarity() + 2);
  EXPECT_EQ(monitor.Status().rarity(), rarities.back());
}

TEST(Rarity, HasEachChannelsShare) {
  for (const v1::Baseline baseline : {v1::BASELINE_LEARN, v1::BASELINE_STANDARD}) {
    TestStream stream(600, 10);
    stream.config.mutable_settings()->set_baseline(baseline);
    stream.Shift({599, 600}, {7, 8}, 12);
    Monitor monitor = *Monitor::Create(stream.config);
    monitor.Apply(stream.Slice({0, 600}));
    for (int i = 0; i < 10; ++i) EXPECT_EQ(monitor.Decisions().channels(i).rarity() > 4, i == 7);
  }
}

TEST(FalseAlarms, ByDefaultComeBetweenADayAndAYearApart) {
  for (const auto& [seconds, rows] : {std::pair(1, 86'400), {60, 10'000}, {86'400, 365}}) {
    TestStream stream(50, 1);
    stream.config.mutable_settings()->clear_false_alarm_every();
    stream.SetTimes(seconds, 0);
    Monitor monitor = *Monitor::Create(stream.config);
    monitor.Apply(stream.Slice({0, 50}));
    EXPECT_NEAR(monitor.Status().false_alarm_every_rows(), rows, 1);
  }
}

TEST(FalseAlarms, GivenAsATimeNearTheDefaultAreStillCountedInRows) {
  TestStream stream(50, 1);
  stream.config.mutable_settings()->mutable_false_alarm_every()->mutable_time()->set_seconds(
      7 * 86'400);
  stream.SetTimes(60);
  Monitor monitor = *Monitor::Create(stream.config);
  monitor.Apply(stream.Slice({0, 50}));
  EXPECT_NEAR(monitor.Status().false_alarm_every_rows(), 10'080, 1);
}

TEST(Hearing, ALevelBeyondASpikyChannelsWholeRange) {
  TestStream stream(5000, 40);
  stream.config.mutable_settings()->mutable_false_alarm_every()->set_rows(10'000);
  MakeHeavyTailed(stream, {0, 40});
  double highest = 0;
  for (size_t row = 0; row < 4990; ++row) highest = std::max(highest, std::abs(stream.at(row, 9)));
  stream.Fill({4990, 4995}, {9, 10}, 3 * highest);
  EXPECT_TRUE(Heard(stream.Scan(), 4990, 5, {"9"}));
}

TEST(Hearing, AStepOnAChannelWithAnOddPast) {
  using Past = double (*)(double, size_t, size_t);
  const std::map<std::string, Past> pasts = {
      {"a long fault",
       [](double x, size_t row, size_t) { return x + (row / 600 == 5 ? 1000 : 0); }},
      {"a noisy spell", [](double x, size_t row, size_t) { return x * (row / 500 == 6 ? 50 : 1); }},
      {"a step in the warm-up",
       [](double x, size_t row, size_t) { return x + (row > 120 ? 500 : 0); }},
      {"a slow climb",
       [](double x, size_t row, size_t) { return x + static_cast<double>(row) / 10; }}};
  for (const auto& [name, past] : pasts) {
    for (uint32_t seed = 1; seed <= 3; ++seed) {
      TestStream stream(5900, 6, seed);
      stream.Change({0, 5900}, {2, 3}, past);
      stream.Shift({5800, 5900}, {2, 3}, 8);
      const std::vector<v1::Alarm> alarms = stream.Scan();
      EXPECT_EQ(OpenedIn(alarms, {5800, 5830}), 1) << name << ", seed " << seed << Summary(alarms);
    }
  }
}

TEST(Hearing, EachOfManySpikesOnDifferentChannels) {
  TestStream stream(3400, 40);
  for (size_t i = 0; i < 40; ++i) stream.at(1000 + 60 * i, i) += 12;
  const std::vector<v1::Alarm> alarms = stream.Scan();
  for (size_t i = 0; i < 40; ++i)
    EXPECT_TRUE(Heard(alarms, 1000 + 60 * i, 1, {std::to_string(i)})) << i;
}

TEST(Hearing, TheSameScatteredSetASecondTime) {
  TestStream stream(4200, 64);
  const std::vector<size_t> set = {3, 17, 29, 40, 51, 60};
  stream.Tie({1000, 1300}, set, 0.8);
  stream.Tie({4000, 4200}, set, 0.8);
  EXPECT_TRUE(Heard(stream.Scan(), 4000, 60, {"3", "17", "29", "40", "51", "60"}));
}

TEST(Hearing, AFaintShiftBesideAWildChannel) {
  TestStream stream(6150, 20);
  stream.Change({0, 6150}, {0, 1},
                [](double z, size_t, size_t) { return z > 0.5 ? std::exp(4 * z) : 0; });
  stream.Shift({6000, 6150}, {10, 12}, 1);
  EXPECT_TRUE(Heard(stream.Scan(), 6000, 60, {"10", "11"}));
}

TEST(Hearing, ASetThatTiesOnTopOfFactorsClustersAndVolatility) {
  for (const size_t channels : {36, 200}) {
    TestStream stream(3100, channels);
    stream.config.mutable_settings()->mutable_false_alarm_every()->set_rows(10'000);
    for (size_t first = 0; first < 36; first += 4)
      stream.Tie({0, 3100}, Span{first, first + 3}, 0.7);
    stream.Tie({0, 3100}, Span{0, channels}, 0.4);
    std::set<std::string> tied;
    for (size_t row = 3000; row < 3100; ++row) {
      const double factor = 1.5 * stream.Normal();
      for (size_t i = 1; i < 36; i += 5) {
        stream.at(row, i) += i % 2 == 0 ? factor : -factor;
        tied.insert(std::to_string(i));
      }
    }
    stream.Change({0, 3100}, {0, channels}, [](double z, size_t row, size_t) {
      return z * std::exp(std::sin(static_cast<double>(row) / 70) / 2);
    });
    const std::vector<v1::Alarm> alarms = stream.Scan();
    EXPECT_TRUE(Heard(alarms, 3000, 30, tied)) << Summary(alarms);
  }
}

}  // namespace
}  // namespace lockstep
