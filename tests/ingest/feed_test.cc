// The parts of ingest that depend on the wall clock, which the tests here supply.
#include "service/ingest/feed.h"

#include <google/protobuf/util/time_util.h>
#include <gtest/gtest.h>

#include <cmath>
#include <random>
#include <ranges>
#include <sstream>
#include <string>
#include <tuple>
#include <vector>

#include "service/base/time.h"
#include "service/ingest/gatherer.h"

namespace lockstep {
namespace {

using google::protobuf::util::TimeUtil;

constexpr Duration kDay = 24h;
constexpr Time kMonday = std::chrono::sys_days(2024y / 1 / 1);

class FeedTest : public testing::Test {
 protected:
  void Deliver(const std::vector<Time>& times, Time now) {
    stops_ += static_cast<int>(feed_.last_arrival() && now >= feed_.StaleTime({}));
    feed_.MarkArrival(now);
    feed_.AddRows(times | std::views::transform(ToNanos) | std::ranges::to<std::vector>(), now);
  }
  Duration Allowance() const { return feed_.StaleTime({}) - feed_.last_arrival().value_or(Time()); }

  static std::vector<Time> Times(Time first, Duration step, int count) {
    std::vector<Time> times(count);
    for (int i = 0; i < count; ++i) times[i] = first + i * step;
    return times;
  }

  Feed feed_{kMonday};
  int stops_ = 0;
};

TEST_F(FeedTest, ADailyMarketFeedSitsOutWeekendsAndHolidays) {
  for (int day = 0; day < 365; ++day) {
    if (day % 7 >= 5 || day % 49 == 7) continue;
    Deliver({kMonday + day * kDay}, kMonday + day * kDay + 22h);
    EXPECT_TRUE(day == 0 || feed_.live()) << day;
  }
  EXPECT_EQ(stops_, 0);
  EXPECT_LE(Allowance(), 8 * kDay);
}

TEST_F(FeedTest, AnIntradayFeedMayPauseAtTheCloseButNotAtNoon) {
  const auto open = [](int day) { return kMonday + day * kDay + (day < 30 ? 14 : 13) * 1h; };
  std::vector<Time> history;
  for (int day = 0; day < 12; ++day) {
    if (day % 7 >= 5) continue;
    for (const Time time : Times(open(day), 1min, 390)) history.push_back(time);
  }
  Deliver(history, history.back());
  for (int day = 14; day < 60; ++day) {
    if (day % 7 >= 5 || day == 42) continue;
    for (const Time time : Times(open(day), 1min, 390)) {
      Deliver({time}, time + 1s);
      if (time != open(day) + 180min) continue;
      EXPECT_EQ(Allowance(), 5min);
    }
  }
  EXPECT_EQ(stops_, 0);
}

TEST_F(FeedTest, AMarketsFirstWeekendsAreNoStop) {
  for (const Duration step : {Duration(1min), Duration(1h)}) {
    feed_ = Feed(kMonday);
    for (int day = 0; day < 21; ++day) {
      if (day % 7 >= 5) continue;
      for (const Time time : Times(kMonday + day * kDay + 14h, step, static_cast<int>(7h / step)))
        Deliver({time}, time + 1s);
      if (day == 2) stops_ = 0;  // its first nights are news
    }
    EXPECT_EQ(stops_, 0) << step;
  }
}

TEST_F(FeedTest, PricesRoundTheClockMayCloseOnFridayButAServerMayNot) {
  const std::vector<Time> week = Times(kMonday, 1min, (4 * 24 + 22) * 60);
  Deliver(week, week.back());
  EXPECT_EQ(Allowance(), 5min);
  v1::StreamConfig prices;
  prices.mutable_settings()->set_transform(v1::TRANSFORM_LOG_RETURN);
  feed_.Configure(prices);
  EXPECT_GT(Allowance(), 2 * kDay);
  for (const Time time : Times(week.back() + 1min, 1min, 7 * 24 * 60)) Deliver({time}, time);
  EXPECT_EQ(Allowance(), 5min);
}

TEST_F(FeedTest, ALeapAheadOfTheClockIsInDoubtUntilARowFallsWithinIt) {
  for (const Time time : Times(kMonday, 1min, 100)) Deliver({time}, time);
  EXPECT_FALSE(feed_.leap());
  const Time now = kMonday + 100min;
  Deliver(Times(now + 9h, 1min, 3), now);
  EXPECT_EQ(feed_.leap().value_or(Leap()).from, now - 1min);
  EXPECT_EQ(feed_.leap().value_or(Leap()).to, now + 9h);
  Deliver({now}, now);
  EXPECT_FALSE(feed_.leap());
}

TEST_F(FeedTest, OneOutageIsNotLearnedAsUsual) {
  for (const Time time : Times(kMonday, 1s, 100)) Deliver({time}, time);
  for (const Time time : Times(kMonday + kDay, 1s, 100)) Deliver({time}, time);
  EXPECT_EQ(stops_, 1);
  EXPECT_EQ(Allowance(), 1min);
}

TEST_F(FeedTest, RowsAtRandomTimesSeldomLookStopped) {
  std::mt19937 random(1);
  std::exponential_distribution<double> gap;
  Time time = kMonday;
  for (int row = 0; row < 20'000; ++row) {
    time += 1ns + std::chrono::round<Duration>(gap(random) * 1min);
    Deliver({time}, time);
  }
  EXPECT_LE(stops_, 40);
}

TEST_F(FeedTest, HourlyDeliveriesSetThePace) {
  for (const Time hour : Times(kMonday, 1h, 48)) {
    Deliver(Times(hour, 1min, 60), hour + 1h);
  }
  EXPECT_EQ(stops_, 1) << "only before the second delivery has shown the pace";
  EXPECT_EQ(Allowance(), 5h);
}

TEST_F(FeedTest, ABackfillIsHistoryUntilItReachesThePresent) {
  const Time now = kMonday + 1000 * kDay;
  for (int day = 0; day < 990; ++day) {
    Deliver({kMonday + day * kDay}, now + day * 1s);
    ASSERT_FALSE(feed_.live()) << day;
  }
  Deliver(Times(kMonday + 990 * kDay, kDay, 10), now + 1h);
  EXPECT_TRUE(feed_.live());
}

TEST_F(FeedTest, AFeedWhoseClockIsHoursBehindBecomesLive) {
  for (const Time time : Times(kMonday, 1s, 100)) {
    Deliver({time}, time + 8h);
    EXPECT_EQ(feed_.live(), time >= kMonday + 10s);
  }
}

class GathererTest : public testing::Test {
 protected:
  // Channel, seconds after kMonday, value.
  using Ticks = std::vector<std::tuple<std::string, int, double>>;

  void SetUp() override {
    *settings_.mutable_interval() = TimeUtil::SecondsToDuration(10);
    *settings_.mutable_straggler_wait() = TimeUtil::SecondsToDuration(3);
    Configure({"a", "b"});
  }

  void Configure(const std::vector<std::string>& names) {
    v1::StreamConfig config;
    for (const std::string& name : names) config.add_channels()->set_name(name);
    gatherer_.Configure(settings_, config);
  }

  // The number of late ticks, or the error.
  std::string Add(const Ticks& ticks, int now) {
    v1::Batch batch;
    batch.set_may_pause(in_cluster_);
    batch.set_may_lag(may_lag_);
    for (const auto& [channel, second, value] : ticks) {
      v1::Tick& tick = *batch.add_ticks();
      tick.set_channel(channel);
      *tick.mutable_time() = ToTimestamp(kMonday + second * 1s);
      tick.set_value(value);
    }
    const auto late = gatherer_.Add(batch, position_, kMonday + now * 1s);
    return late.ok() ? std::to_string(*late) : std::string(late.status().message());
  }

  // As in "0: 1 nan; 10: 2 3; ".
  std::string Take(int now) {
    const GatheredRows rows = gatherer_.TakeDue(kMonday + now * 1s);
    std::ostringstream text;
    for (size_t row = 0; row < rows.times.size(); ++row) {
      const size_t width = rows.values.size() / rows.times.size();
      text << (FromNanos(rows.times[row]) - kMonday) / 1s << ":";
      for (size_t i = 0; i < width; ++i) text << " " << rows.values[row * width + i];
      text << "; ";
      position_ = {position_.rows + 1, FromNanos(rows.times[row])};
    }
    return text.str();
  }

  bool may_lag_ = false;
  v1::FeedSettings settings_;
  StreamPosition position_;
  Gatherer gatherer_;
  bool in_cluster_ = false;
};

TEST_F(GathererTest, ABacklogHoldsItsIntervalsUntilNoMoreComes) {
  may_lag_ = true;
  Add({{"a", 0, 1}, {"a", 10, 2}, {"a", 20, 3}, {"a", 500, 4}}, 501);
  EXPECT_EQ(Take(503), "");
  EXPECT_EQ(Add({{"b", 0, 5}}, 503), "0");
  EXPECT_EQ(Take(505), "");
  EXPECT_EQ(Add({{"b", 10, 6}}, 505), "0");
  EXPECT_EQ(Take(507), "0: 1 5; ");
  EXPECT_EQ(Take(508), "10: 2 6; 20: 3 nan; ");
}

TEST_F(GathererTest, KeepsEachChannelsLastValueAndFillsNothing) {
  EXPECT_EQ(Add({{"a", 9, 2}, {"a", 1, 1}, {"a", 41, 4}, {"b", 5, 7}, {"b", 10, 3}}, 41), "0");
  EXPECT_EQ(Take(41), "0: 2 7; 10: nan 3; ");
  EXPECT_EQ(Take(1000), "40: 4 nan; ");
  EXPECT_TRUE(gatherer_.empty());
}

TEST_F(GathererTest, WaitsForStragglersAndThenCountsThemLate) {
  Add({{"a", 8, 1}}, 8);
  EXPECT_EQ(gatherer_.NextDue(), kMonday + 13s);
  EXPECT_EQ(Take(12), "");
  EXPECT_EQ(Add({{"b", 7, 2}}, 12), "0");
  EXPECT_EQ(Take(13), "0: 1 2; ");
  EXPECT_EQ(Add({{"b", 9, 5}, {"b", 11, 6}}, 14), "1");
  EXPECT_EQ(gatherer_.late_ticks(), 1);
  EXPECT_EQ(Take(30), "10: nan 6; ");
}

TEST_F(GathererTest, ByDefaultTicksMayWaitOutAFailover) {
  settings_.clear_straggler_wait();
  Configure({"a", "b"});
  in_cluster_ = true;
  Add({{"a", 8, 1}}, 8);
  EXPECT_EQ(Take(27), "");
  EXPECT_EQ(Add({{"b", 9, 2}, {"a", 27, 3}}, 27), "0");
  EXPECT_EQ(Take(27), "0: 1 2; ") << "a later tick shows that the feed runs";

  gatherer_.Restart(kMonday + 60s, 10s);
  Add({{"a", 61, 4}}, 61);
  EXPECT_EQ(Take(62), "") << "the first sender that is back makes no other late";
  Add({{"b", 28, 5}}, 68);
  EXPECT_EQ(Take(70), "20: 3 5; ");
}

TEST_F(GathererTest, OldTicksGetTheSameWait) {
  Add({{"a", 8, 1}}, 5000);
  EXPECT_EQ(Take(5004), "");
  Add({{"b", 9, 2}, {"a", 13, 3}}, 5004);
  EXPECT_EQ(Take(5004), "0: 1 2; ");
}

TEST_F(GathererTest, OneFastClockMakesNobodyLate) {
  Add({{"a", 3600, 1}, {"b", 1, 2}}, 1);
  EXPECT_EQ(Take(2), "");
  EXPECT_EQ(Add({{"b", 4, 3}}, 4), "0");
  EXPECT_EQ(Take(13), "0: nan 3; ");
}

TEST_F(GathererTest, WaitingValuesFollowTheirChannels) {
  Add({{"a", 1, 1}, {"b", 1, 2}}, 1);
  Configure({"b", "c", "d"});
  Add({{"d", 2, 4}}, 2);
  EXPECT_EQ(Take(13), "0: 2 nan 4; ");
}

TEST_F(GathererTest, RefusesABadBatchWhole) {
  EXPECT_EQ(Add({{"a", 1, 1}, {"x", 1, 1}}, 1),
            "tick 1 of the batch: the stream has no channel \"x\"");
  EXPECT_NE(Add({{"a", 1, 1}, {"a", 100'000, 1}}, 1).find("far in the future"), std::string::npos);
  EXPECT_TRUE(gatherer_.empty());
}

TEST_F(GathererTest, BoundsTheIntervalsThatWait) {
  std::vector<std::string> names(100'000);
  for (size_t i = 0; i < names.size(); ++i) names[i] = std::to_string(i);
  Configure(names);
  Ticks ahead;
  for (int i = 0; i < 84; ++i) ahead.emplace_back("0", 10 * i, 1);
  EXPECT_NE(Add(ahead, 0).find("more than 83 intervals"), std::string::npos);
  EXPECT_TRUE(gatherer_.empty());
  *settings_.mutable_straggler_wait() = TimeUtil::HoursToDuration(1);
  EXPECT_FALSE(Gatherer::CheckSettings(settings_, names.size()).ok());
  EXPECT_TRUE(Gatherer::CheckSettings(settings_, 100).ok());
}

}  // namespace
}  // namespace lockstep
