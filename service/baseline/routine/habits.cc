#include "service/baseline/routine/habits.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace lockstep {
namespace {

// A burst begins with a jump, to at least this many of the channel's usual errors from its level.
constexpr double kLeastBurst = 10;
// A burst is its habit's up to this many times the usual size, and length.
constexpr double kLargest = 1.75;
constexpr double kLongest = 2;
// Each time that it comes moves a habit this far towards it.
constexpr double kRate = 0.25;
// A habit is missed once it has come this often. If it has never failed in n times, that is
// n^kTrust times rarer than the count alone can show.
constexpr uint32_t kFewestKept = 7;
constexpr double kTrust = 2;
// That goes for nothing in a stream that has had so many misses, over about so many periods.
constexpr double kMissesToDistrust = 3;
constexpr double kMissMemory = 50;
// It is over once it has stayed away for longer than a week's days, or for this many due times.
constexpr uint32_t kMostAbsent = 8;
constexpr uint32_t kMostMissed = 2;
constexpr std::ptrdiff_t kMostPerChannel = 8;

}  // namespace

v1::Routine RoutineOf(const Habit& habit, const std::string& channel) {
  v1::Routine routine;
  routine.set_channel(channel);
  routine.set_clock(habit.clock);
  routine.set_size(habit.size);
  routine.set_next_local_seconds(std::llround(habit.due));
  return routine;
}

Habits::Habits(size_t channels, const v1::Settings& settings)
    : channels_(channels), calendar_(settings), bursts_(channels) {}

void Habits::Excuse(Time time, const LearnedChannels& channels, double* values,
                    std::vector<Breach>& breaches) {
  const double now = calendar_.MomentOf(time);
  for (Habit& habit : habits_) {
    const double jitter = JitterOf(habit.clock, step_);
    // Further than for the end of summer time: the row before was from a fast clock.
    while (now < last_ - kHourSeconds) {
      const double earlier = PeriodsLater(habit.clock, habit.due, -1).value_or(-HUGE_VAL);
      if (!std::isfinite(earlier) || earlier - jitter < now) break;
      habit.due = earlier;
    }
    if (now > habit.due + jitter && habit.present.size == 0) Finish(habit, now, breaches);
    if (now >= habit.due - jitter && !Follow(habit, now, channels, values) &&
        now > habit.due + jitter)
      Finish(habit, now, breaches);
  }
  std::erase_if(habits_, [](const Habit& habit) {
    return habit.absent > (habit.clock <= v1::Routine::CLOCK_DAILY ? kMostAbsent : kMostMissed);
  });
}

bool Habits::Follow(Habit& habit, double now, const LearnedChannels& channels,
                    double* values) const {
  Burst& burst = habit.present;
  if (burst.size == 0) burst.level = channels.RecentValue(habit.channel);
  const double offset = values[habit.channel] - burst.level;
  if (std::isnan(offset)) return false;
  // A channel that is in an alarm has its routine upset anyway.
  habit.rows += channels.learning()[habit.channel] != 0 ? 1 : 0;
  if (!Burst{.size = habit.size}.Holds(offset)) return false;
  if (burst.size == 0) burst.start = now;
  burst.seconds = now - burst.start;
  if (std::abs(offset) > std::abs(burst.size)) burst.size = offset;
  if (burst.size / habit.size > kLargest) {
    habit.fault = v1::ROUTINE_BREAK_LARGER;
  } else if (burst.seconds > kLongest * (habit.seconds + step_)) {
    habit.fault = v1::ROUTINE_BREAK_LONGER;
  } else {
    values[habit.channel] = kMissing;
  }
  return burst.seconds < PeriodOf(habit.clock) / 2;
}

void Habits::Finish(Habit& habit, double now, std::vector<Breach>& breaches) {
  const Burst burst = std::exchange(habit.present, {});
  const bool judged = std::exchange(habit.rows, 0) > 0;
  const uint32_t slot = SlotOf(habit);
  double shift = 0;
  if (burst.size != 0) {
    if (habit.fault == v1::ROUTINE_BREAK_UNSPECIFIED) {
      habit.size += kRate * (burst.size - habit.size);
      habit.seconds += kRate * (burst.seconds - habit.seconds);
      shift = kRate * (burst.start - habit.due);
    }
    ++habit.kept;
    misses_ -= misses_ / kMissMemory / static_cast<double>(habits_.size());
    habit.absent = 0;
    habit.slots |= slot;
  } else if (judged) {
    if ((habit.slots & slot) != 0) {
      if (habit.kept >= kFewestKept) {
        breaches.push_back({habit.channel, v1::PATTERN_MISSED, MissSurprise(habit),
                            static_cast<uint32_t>((now - habit.due) / step_) + 1, burst.level,
                            burst.level + habit.size});
        ++misses_;
      }
      habit.kept = 0;
    }
    ++habit.absent;
    habit.slots &= ~slot;
  }
  habit.fault = v1::ROUTINE_BREAK_UNSPECIFIED;
  // A monthly one stays on its day.
  if (PeriodsLater(habit.clock, habit.due + shift, 0)) habit.due += shift;
  do {
    habit.due = PeriodsLater(habit.clock, habit.due, 1).value_or(INFINITY);
  } while (habit.due + JitterOf(habit.clock, step_) < now);
}

float Habits::MissSurprise(const Habit& habit) const {
  const auto count = static_cast<double>(habits_.size());
  const double trust = kTrust * std::max(1 - std::floor(misses_) / kMissesToDistrust, 0.0);
  return static_cast<float>(std::log(PeriodOf(habit.clock) / step_ / count) +
                            (1 + trust) * std::log(habit.kept));
}

uint32_t Habits::SlotOf(const Habit& habit) const {
  const double moment = calendar_.InWeek(habit.due);
  const auto weekday = std::chrono::weekday(DayOf(moment));
  if (habit.clock == v1::Routine::CLOCK_DAILY) return 1U << weekday.c_encoding();
  // No other is due on a holiday.
  if (moment != habit.due) return 0;
  if (habit.clock != v1::Routine::CLOCK_HOURLY) return 1;
  return 1U << static_cast<int>((moment - Seconds(DayOf(moment).time_since_epoch()).count()) /
                                kHourSeconds);
}

void Habits::Learn(Time time, LearnedChannels& channels, const double* values) {
  const double now = calendar_.MomentOf(time);
  // It creeps up, in case rows have become fewer.
  if (const double step = now - std::exchange(last_, now); step > 0)
    step_ = step_ > 0 ? std::min(step_ * 1.01, step) : step;
  for (const Burst& burst : bursts_.Step(now, values)) {
    const auto own = std::ranges::equal_range(habits_, burst.channel, {}, &Habit::channel);
    const auto clock = bursts_.FindClock(burst, step_);
    if (!clock || std::ssize(own) >= kMostPerChannel) continue;
    habits_.insert(own.end(),
                   {burst.channel, *clock, PeriodsLater(*clock, burst.start, 1).value_or(INFINITY),
                    burst.seconds, burst.size, 3});
    channels.Renew(burst.channel);
  }
  for (uint32_t i = 0; channels.has_jumps() && i < channels_; ++i) {
    if (std::abs(channels.plain_errors()[i]) <= kUsualSpreads) continue;
    const double level = channels.UsualValue(i);
    if (std::abs(values[i] - level) > kLeastBurst * channels.UsualError(i))
      bursts_.Begin({i, now, 0, level, values[i] - level});
  }
}

const Habit* Habits::Like(uint32_t channel, double shift) const {
  const Habit* best = nullptr;
  for (const Habit& habit : std::ranges::equal_range(habits_, channel, {}, &Habit::channel)) {
    if (habit.fault != v1::ROUTINE_BREAK_UNSPECIFIED) return &habit;
    if (best == nullptr && shift / habit.size > 1 / kLargest) best = &habit;
  }
  return best;
}

void Habits::Persist(Archive& archive) {
  archive.Version("habits", 1);
  archive("last", last_)("step", step_)("misses", misses_)("bursts", bursts_);
  archive.Channels("habits", habits_, channels_);
  std::ranges::stable_sort(habits_, {}, &Habit::channel);
  for (const Habit& habit : habits_)
    archive.Require(habit.clock >= v1::Routine::CLOCK_HOURLY &&
                    habit.clock <= v1::Routine::Clock_MAX);
}

}  // namespace lockstep
