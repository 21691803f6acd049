#include "service/baseline/routine/bursts.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "service/baseline/routine/calendar.h"

namespace lockstep {
namespace {

constexpr size_t kMostRemembered = 24;
// Longer than three of the longest period.
constexpr double kMemorySeconds = 100 * kDaySeconds;
// Bursts are alike if their sizes are within this factor.
constexpr double kLikeSize = 2;
// The most that may be the chance of so many like bursts falling on a clock's times.
constexpr double kLargestChance = 1.5e-3;
// A period has at least this many rows, and a burst takes at most one in this many.
constexpr double kFewestSteps = 4;

}  // namespace

double PeriodOf(v1::Routine::Clock clock) {
  if (clock == v1::Routine::CLOCK_HOURLY) return kHourSeconds;
  if (clock == v1::Routine::CLOCK_DAILY) return kDaySeconds;
  return clock == v1::Routine::CLOCK_WEEKLY ? kWeekSeconds : 4 * kWeekSeconds;
}

double JitterOf(v1::Routine::Clock clock, double step) {
  // A row a day is on the right day or it is not.
  return std::max(std::min(PeriodOf(clock) / 16, 0.75 * kHourSeconds),
                  std::min(step, kDaySeconds / 2));
}

void Bursts::Begin(const Burst& burst) {
  const auto place = std::ranges::lower_bound(open_, burst.channel, {}, &Burst::channel);
  if (place == open_.end() || place->channel != burst.channel) open_.insert(place, burst);
}

std::vector<Burst> Bursts::Step(double now, const double* values) {
  std::vector<Burst> ended;
  for (Burst& burst : open_) {
    const double offset = values[burst.channel] - burst.level;
    if (burst.Holds(offset)) {
      burst.size *= std::max(offset / burst.size, 1.0);
      burst.seconds = now - burst.start;
    } else if (!std::isnan(offset)) {
      ended.push_back(burst);
      burst.size = 0;
    }
  }
  std::erase_if(open_, [&](const Burst& burst) {
    return burst.size == 0 || now - burst.start > kWeekSeconds;
  });
  return ended;
}

std::optional<v1::Routine::Clock> Bursts::FindClock(const Burst& burst, double step) {
  std::vector<Burst>& past = past_[burst.channel];
  std::erase_if(past, [&](const Burst& one) { return burst.start - one.start > kMemorySeconds; });
  const std::vector<Burst> like(std::from_range, past | std::views::filter([&](const Burst& one) {
                                                   return one.size / burst.size < kLikeSize &&
                                                          one.size / burst.size > 1 / kLikeSize;
                                                 }));
  for (int number = v1::Routine::CLOCK_HOURLY; number <= v1::Routine::Clock_MAX; ++number) {
    const auto clock = static_cast<v1::Routine::Clock>(number);
    if (!PeriodsLater(clock, burst.start, 0) ||
        PeriodOf(clock) < kFewestSteps * (burst.seconds + step))
      continue;
    const double jitter = JitterOf(clock, step);
    const auto is_near = [&](const Burst& one, int periods) {
      return std::abs(one.start - PeriodsLater(clock, burst.start, -periods).value_or(0)) <= jitter;
    };
    int kept = 0;
    while (std::ranges::any_of(like, [&](const Burst& one) { return is_near(one, kept + 1); }))
      ++kept;
    const double seconds = kept * PeriodOf(clock);
    const auto all = std::ranges::count_if(like, [&](const Burst& one) {
      return one.start >= PeriodsLater(clock, burst.start, -kept).value_or(0) - jitter;
    });
    if (kept < 2 ||
        std::pow(static_cast<double>(all) * 2 * jitter / seconds, kept) > kLargestChance)
      continue;
    std::erase_if(past, [&](const Burst& one) {
      return std::ranges::any_of(std::views::iota(1, kept + 1),
                                 [&](int k) { return is_near(one, k); });
    });
    return clock;
  }
  past.push_back(burst);
  if (past.size() > kMostRemembered) {
    // The smallest goes, unless a larger one is far older.
    past.erase(std::ranges::min_element(past, {}, [&](const Burst& one) {
      return std::abs(one.size) / (burst.start - one.start + kWeekSeconds);
    }));
  }
  return std::nullopt;
}

void Bursts::Persist(Archive& archive) {
  archive.Version("bursts", 1);
  archive.Channels("open", open_, past_.size());
  std::ranges::sort(open_, {}, &Burst::channel);
  std::vector<Burst> all(std::from_range, past_ | std::views::join);
  archive.Channels("past", all, past_.size());
  if (!archive.restoring()) return;
  for (const Burst& burst : all) past_[burst.channel].push_back(burst);
}

}  // namespace lockstep
