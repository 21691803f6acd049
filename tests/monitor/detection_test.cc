// What a Monitor finds, how it describes it, and how often it is wrong.
#include <gtest/gtest.h>

#include <cmath>

#include "tests/support/streams.h"

namespace lockstep {
namespace {

v1::Alarm OnlyAlarm(const TestStream& stream) {
  const std::vector<v1::Alarm> alarms = stream.Scan();
  EXPECT_EQ(alarms.size(), 1) << Summary(alarms);
  return alarms.empty() ? v1::Alarm() : alarms[0];
}

void UseStandard(TestStream& stream) {
  stream.config.mutable_settings()->set_baseline(v1::BASELINE_STANDARD);
}

TEST(FalseAlarms, KeepThePromiseWithoutWastingIt) {
  for (const size_t channels : {1, 5, 70, 170}) {
    TestStream stream(60'000, channels);
    stream.config.mutable_settings()->mutable_false_alarm_every()->set_rows(500);
    for (const v1::Baseline baseline : {v1::BASELINE_LEARN, v1::BASELINE_STANDARD}) {
      stream.config.mutable_settings()->set_baseline(baseline);
      // 120 are promised, give or take 11.
      const size_t alarms = stream.Scan().size();
      EXPECT_LE(alarms, 135) << channels;
      EXPECT_GE(alarms, 60) << channels;
    }
  }
}

TEST(FalseAlarms, DoNotComeFromTheSteadySurgeOfAWideStream) {
  TestStream stream(400, 20'000);
  stream.config.mutable_settings()->mutable_false_alarm_every()->set_rows(10'000);
  stream.Shift({380, 400}, {7000, 7003}, 5);
  const v1::Alarm alarm = OnlyAlarm(stream);
  EXPECT_GE(alarm.opened_row(), 380);
  EXPECT_EQ(Names(alarm), Numbered({7000, 7003}));
}

TEST(FalseAlarms, KeepThePromiseOnUglyData) {
  constexpr size_t kRows = 30'000;
  TestStream stream(kRows, 24);
  stream.config.mutable_settings()->mutable_false_alarm_every()->set_rows(1000);
  stream.Tie({0, kRows}, Span{0, 16}, 0.5);
  stream.Change({0, kRows}, {8, 20}, [](double z, size_t, size_t) { return std::sinh(z); });
  stream.Filter(0.8);
  stream.Change({0, kRows}, {0, 24}, [&](double z, size_t row, size_t channel) {
    const double value = z + 4 * std::sin(static_cast<double>(row) / 20);
    return stream.Uniform() < 0.1 ? NAN : channel % 3 == 0 ? std::round(value) : value;
  });
  const size_t alarms = stream.Scan().size();
  EXPECT_LE(alarms, 45);
  EXPECT_GE(alarms, 8);
}

TEST(Alarm, DescribesNeighboursThatMoveTogether) {
  TestStream stream(1000, 100);
  stream.SetTimes(60);
  stream.Tie({600, 750}, Span{37, 53}, 0.5);
  const v1::Alarm alarm = OnlyAlarm(stream);
  EXPECT_EQ(alarm.pattern(), v1::PATTERN_TOGETHER);
  EXPECT_NEAR(alarm.onset_row(), 600, 6);
  EXPECT_EQ(alarm.onset_time().seconds() * 1'000'000'000, stream.times[alarm.onset_row()]);
  EXPECT_LT(alarm.opened_row(), 625);
  EXPECT_NEAR(alarm.closed_row(), 775, 25);
  EXPECT_EQ(alarm.close_reason(), v1::CLOSE_REASON_RECOVERED);
  EXPECT_GT(NamingScore(alarm, Numbered({37, 53})), 0.9);
  EXPECT_NEAR(alarm.correlation(), 0.5, 0.1);
}

TEST(Alarm, GivesAShiftInTheUsersUnitsWithEachDetectorsEvidence) {
  TestStream stream(900, 30);
  stream.Shift({600, 700}, {7, 8}, -5);
  stream.Change({0, 900}, {0, 30}, [](double z, size_t, size_t) { return 300 + 10 * z; });
  const v1::Alarm alarm = OnlyAlarm(stream);
  EXPECT_EQ(alarm.pattern(), v1::PATTERN_SHIFT);
  ASSERT_EQ(Names(alarm), Numbered({7, 8}));
  EXPECT_NEAR(alarm.channels(0).observed(), 250, 6);
  EXPECT_NEAR(alarm.channels(0).expected(), 300, 3);
  EXPECT_GE(alarm.evidence_size(), 2);
  for (const v1::Evidence& evidence : alarm.evidence())
    EXPECT_GT(evidence.score(), evidence.threshold());
}

TEST(Alarm, NamesAGroupWhoseChannelsAreListedApart) {
  TestStream stream(700, 60);
  std::vector<size_t> pumps;
  for (int i = 0; i < 60; ++i) {
    stream.config.mutable_channels(i)->set_group("plant/line" + std::to_string(i % 6));
    if (i % 6 == 2) pumps.push_back(i);
  }
  stream.Tie({500, 600}, pumps, 0.5);
  const v1::Alarm alarm = OnlyAlarm(stream);
  ASSERT_EQ(alarm.groups_size(), 1);
  EXPECT_EQ(alarm.groups(0), "plant/line2");
}

TEST(Alarm, NamesOneOfSeveralOverlappingSets) {
  TestStream stream(700, 90);
  stream.config.mutable_settings()->set_search(v1::SEARCH_NEIGHBOURS);
  std::vector<size_t> sevens;
  for (int i = 0; i < 90; ++i) {
    for (const int step : {5, 7, 9}) {
      if (i % step == 0) stream.config.mutable_channels(i)->add_sets(std::to_string(step) + "s");
    }
    if (i % 7 == 0) sevens.push_back(i);
  }
  stream.Tie({550, 700}, sevens, 0.4);
  const v1::Alarm alarm = OnlyAlarm(stream);
  EXPECT_EQ(alarm.evidence(0).detector(), "set-sum");
  ASSERT_EQ(alarm.groups_size(), 1);
  EXPECT_EQ(alarm.groups(0), "7s");
}

TEST(Alarm, GivesTheBoxOnAGrid) {
  for (const auto& [grid, box] :
       {std::pair("20x20", "first: 5 first: 11 last: 9 last: 14"),
        std::pair("4x10x10", "first: 1 first: 5 first: 1 last: 2 last: 7 last: 4")}) {
    TestStream stream(600, 400);
    stream.config.mutable_settings()->set_grid(grid);
    stream.config.mutable_settings()->set_search(v1::SEARCH_NEIGHBOURS);
    stream.config.mutable_channels(399)->set_group("reorders the scan");
    std::vector<size_t> cells;
    for (size_t i = 0; i < 400; ++i) {
      const bool flat = i / 20 - 5 < 5 && i % 20 - 11 < 4;
      const bool solid = i / 100 - 1 < 2 && i / 10 % 10 - 5 < 3 && i % 10 - 1 < 4;
      if (std::string(grid) == "20x20" ? flat : solid) cells.push_back(i);
    }
    stream.Tie({500, 600}, cells, 0.4);
    const v1::Alarm alarm = OnlyAlarm(stream);
    EXPECT_EQ(alarm.evidence(0).detector(), "box-sum");
    EXPECT_EQ(alarm.box().ShortDebugString(), box);
  }
}

TEST(Alarm, NamesScatteredChannelsWithTheirSigns) {
  for (const size_t channels : {100, 400}) {
    TestStream stream(800, channels);
    std::vector<size_t> tied;
    for (size_t i = 1; i <= 10; ++i) tied.push_back(i * channels / 11);
    stream.Tie({600, 800}, tied, 0.5, channels / 2);
    const v1::Alarm alarm = OnlyAlarm(stream);
    EXPECT_LT(alarm.opened_row(), 700);
    ASSERT_GE(alarm.channels_size(), 10);
    const auto side = [&](int i) {
      return (std::stoul(alarm.channels(i).name()) < channels / 2) ==
             (alarm.channels(i).score() > 0);
    };
    for (int i = 0; i < 10; ++i) {
      EXPECT_EQ(std::ranges::count(tied, std::stoul(alarm.channels(i).name())), 1);
      EXPECT_EQ(side(i), side(0));
    }
    stream.config.mutable_settings()->set_search(v1::SEARCH_NEIGHBOURS);
    EXPECT_EQ(Summary(stream.Scan()), "");
  }
}

TEST(Alarm, FindsAFaintScatteredSetSoonerIfItsMembersMoveTheSameWay) {
  const auto total_delay = [](size_t opposite) {
    uint64_t total = 0;
    for (uint32_t seed = 1; seed <= 20; ++seed) {
      TestStream stream(400, 1024, seed);
      UseStandard(stream);
      std::vector<size_t> tied(16);
      for (size_t i = 0; i < tied.size(); ++i) tied[i] = i * 64;
      stream.Tie({128, 400}, tied, 0.3, opposite);
      const std::vector<v1::Alarm> alarms = stream.Scan();
      total += (alarms.empty() ? 400 : std::max<uint64_t>(alarms.back().opened_row(), 128)) - 128;
    }
    return total;
  };
  const uint64_t same_way = total_delay(SIZE_MAX);
  EXPECT_LT(same_way, 20 * 80);
  EXPECT_LT(same_way, total_delay(512));
}

TEST(Alarm, ThatIsFalseNamesFewOfManyChannels) {
  TestStream stream(6000, 1024);
  UseStandard(stream);
  stream.config.mutable_settings()->mutable_false_alarm_every()->set_rows(50);
  int shifts = 0;
  for (const v1::Alarm& alarm : stream.Scan()) {
    if (alarm.evidence_size() > 1 || alarm.pattern() != v1::PATTERN_SHIFT) continue;
    ++shifts;
    EXPECT_LT(alarm.channels_size(), 25);
  }
  EXPECT_GT(shifts, 10);
}

TEST(Alarm, FindsAPairThatStartsToDuplicateBesideOneThatAlwaysHas) {
  TestStream stream(800, 300);
  stream.Tie({0, 800}, std::vector<size_t>{40, 250}, 0.999);
  stream.Tie({700, 800}, std::vector<size_t>{17, 201}, 0.995);
  EXPECT_EQ(Names(OnlyAlarm(stream)), (std::set<std::string>{"17", "201"}));
}

TEST(Alarm, FindsAPileThatMovesAndOneThatStays) {
  TestStream moving(300, 500);
  UseStandard(moving);
  std::vector<size_t> scattered;
  for (size_t i = 0; i < 500; i += 20) scattered.push_back(i);
  TestStream still = moving;
  moving.Tie({200, 300}, scattered, 0.99999);
  for (const size_t i : {20, 200, 260, 400}) still.Fill({200, 300}, {i, i + 1}, 0.3);
  for (const auto& [stream, count] : {std::pair(&moving, 25), std::pair(&still, 4)}) {
    const v1::Alarm alarm = OnlyAlarm(*stream);
    EXPECT_TRUE(
        std::ranges::any_of(alarm.evidence(), [](auto& one) { return one.detector() == "pile"; }));
    EXPECT_NEAR(alarm.channels_size(), count, 1);
  }
}

TEST(Alarm, FindsAChangedVarianceAndASlowDrift) {
  for (const double scale : {3.0, 0.1}) {
    TestStream stream(1200, 20);
    stream.Change({1000, 1200}, {4, 5}, [&](double z, size_t, size_t) { return scale * z; });
    const v1::Alarm alarm = OnlyAlarm(stream);
    EXPECT_EQ(alarm.pattern(), v1::PATTERN_SPREAD);
    ASSERT_EQ(Names(alarm), Numbered({4, 5}));
    EXPECT_EQ(alarm.channels(0).score() > 0, scale > 1);
  }
  TestStream stream(2500, 20);
  stream.Change({2000, 2500}, {4, 5}, [](double z, size_t row, size_t) {
    return z + static_cast<double>(row - 2000) / 300;
  });
  EXPECT_EQ(Names(OnlyAlarm(stream)), Numbered({4, 5}));
}

TEST(Alarm, TellsACommonEventFromAHiddenGroupAndABreakaway) {
  constexpr size_t kRows = 3300;
  TestStream market(kRows, 80);
  TestStream hidden = market;
  hidden.Tie({3000, 3200}, Span{20, 32}, 0.6);
  for (TestStream* stream : {&market, &hidden}) stream->Tie({0, kRows}, Span{0, 80}, 0.8);
  TestStream lone = market;
  market.Shift({3000, 3003}, {0, 80}, -7);
  lone.Change({3000, 3200}, {9, 10}, [&](double, size_t, size_t) { return lone.Normal(); });

  EXPECT_EQ(OnlyAlarm(market).scope(), v1::SCOPE_COMMON);
  const v1::Alarm group = OnlyAlarm(hidden);
  EXPECT_EQ(group.scope(), v1::SCOPE_SPECIFIC);
  EXPECT_GT(NamingScore(group, Numbered({20, 32})), 0.85);
  const v1::Alarm breakaway = OnlyAlarm(lone);
  EXPECT_EQ(breakaway.pattern(), v1::PATTERN_BREAKAWAY);
  EXPECT_EQ(Names(breakaway), Numbered({9, 10}));
}

TEST(Alarm, IsOneForAnEventThatHoversAtTheThreshold) {
  TestStream stream(1500, 64);
  UseStandard(stream);
  stream.Tie({200, 1500}, Span{8, 24}, 0.2);
  stream.Shift({200, 1500}, {8, 12}, 0.5);
  EXPECT_GE(OnlyAlarm(stream).evidence_size(), 2);
}

TEST(Alarms, AreSeparateForUnrelatedEventsThatOverlap) {
  TestStream stream(1100, 100);
  stream.config.mutable_settings()->mutable_relearn_after()->set_rows(1000);
  stream.Tie({600, 850}, Span{0, 16}, 0.5);
  stream.Shift({680, 900}, {70, 72}, 3);
  stream.Tie({760, 950}, Span{40, 56}, 0.5);
  const std::vector<v1::Alarm> alarms = stream.Scan();
  ASSERT_EQ(alarms.size(), 3) << Summary(alarms);
  EXPECT_GT(NamingScore(alarms[0], Numbered({0, 16})), 0.9);
  EXPECT_GE(NamingScore(alarms[1], Numbered({70, 72})), 0.8);
  EXPECT_GT(NamingScore(alarms[2], Numbered({40, 56})), 0.9);
}

TEST(Alarm, ClosesAsTheNewNormalWhenAChangeIsPermanent) {
  TestStream stream(3000, 20);
  stream.config.mutable_settings()->mutable_relearn_after()->set_rows(400);
  stream.Shift({600, 3000}, {3, 4}, 8);
  stream.Shift({2500, 3000}, {3, 4}, 4);
  const std::vector<v1::Alarm> alarms = stream.Scan();
  ASSERT_EQ(alarms.size(), 2);
  EXPECT_EQ(alarms[0].close_reason(), v1::CLOSE_REASON_LASTED);
  EXPECT_EQ(alarms[0].closed_row(), alarms[0].opened_row() + 400);
  EXPECT_NEAR(alarms[1].channels(0).expected(), 8, 0.5);
}

TEST(Alarm, DoesNotComeAgainForATieThatHasBecomeNormal) {
  int again = 0;
  for (uint32_t seed = 1; seed <= 40; ++seed) {
    TestStream stream(1400, 128, seed);
    stream.Tie({1000, 1400}, Span{40, 64}, 0.15);
    stream.config.mutable_settings()->mutable_relearn_after()->set_rows(200);
    const auto heard = std::ranges::count_if(stream.Scan(), [](const v1::Alarm& alarm) {
      return NamingScore(alarm, Numbered({40, 64})) > 0.3;
    });
    EXPECT_GE(heard, 1) << seed;
    again += heard > 1 ? 1 : 0;
  }
  EXPECT_LE(again, 2);
}

TEST(Alarm, NamesChannelsUnderEveryPrior) {
  std::set<double> weights;
  for (int prior = v1::PRIOR_HORSESHOE; prior <= v1::Prior_MAX; ++prior) {
    TestStream stream(500, 40);
    stream.config.mutable_settings()->set_prior(static_cast<v1::Prior>(prior));
    stream.Shift({400, 500}, {10, 13}, 3);
    const v1::Alarm alarm = OnlyAlarm(stream);
    EXPECT_EQ(Names(alarm), Numbered({10, 13})) << prior;
    weights.insert(alarm.channels(0).weight());
  }
  EXPECT_EQ(weights.size(), 6);
}

TEST(Decisions, WeighEveryChannelInTheConfigsOrder) {
  TestStream stream(400, 50);
  stream.config.mutable_channels(30)->set_group("first");
  stream.Shift({380, 400}, {30, 31}, 2.5);
  Monitor monitor = *Monitor::Create(stream.config);
  monitor.Apply(stream.Slice({0, 400}));
  const v1::Decisions decisions = monitor.Decisions();
  ASSERT_EQ(decisions.channels_size(), 50);
  for (int i = 0; i < 50; ++i) {
    EXPECT_EQ(decisions.channels(i).name(), std::to_string(i));
    EXPECT_EQ(decisions.channels(i).signal(), i == 30);
  }
  EXPECT_GT(decisions.channels(30).weight(), 0.9);
}

}  // namespace
}  // namespace lockstep
