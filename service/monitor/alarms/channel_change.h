// One channel's part in an event, in the user's units.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "service/baseline/baseline.h"
#include "service/detect/detector.h"
#include "service/monitor/alarms/change_fit.h"
#include "service/monitor/timeline.h"

namespace lockstep {

// An alarm ends no sooner than this many ordinary rows after its event.
inline constexpr float kQuietRows = 10;

// What was expected is fixed when the channel is first named, since the baseline goes on to follow
// it.
class ChannelChange {
 public:
  ChannelChange() = default;
  // The event began on `onset`, as far as is known without this channel.
  ChannelChange(const Baseline& baseline, uint32_t position, uint64_t onset,
                const Timeline& timeline);

  // Takes the newest row. An `event` that is clearly on speaks for a channel that is in its usual
  // range. Returns whether the row had a value.
  bool Step(const Baseline& baseline, std::optional<Raises> event);

  uint64_t onset() const { return onset_; }
  std::optional<Time> onset_time() const {
    return onset_time_ == Time::min() ? std::nullopt : std::optional(onset_time_);
  }
  const Expectation& expectation() const { return expectation_; }
  // Means over the rows of the event.
  double expected() const { return expectation_.level + told_.cycles / told_.rows; }
  double observed() const { return expected() + shift(); }
  double shift() const { return told_.offsets / told_.rows; }
  double largest_shift() const { return largest_; }
  // Between its usual range and its event, less its cycles, if those are far apart.
  std::optional<double> FaultLevel() const;
  // Whether it has been far off on both sides, more than on one.
  bool IsSpread() const;
  // Whether it has stayed far off on one side, which no common factor or wider spread makes it do.
  bool IsShifted() const;
  // Whether it has been further off than noise takes it.
  bool went_far() const { return std::abs(largest_) > (kUsualSpreads + 1) * expectation_.spread; }
  bool displaced() const { return quiet_ < kQuietRows; }

  uint32_t channel = 0;

 private:
  struct Totals {
    double rows = 0;
    double offsets = 0;
    double sizes = 0;
    double cycles = 0;

    LOCKSTEP_FIELDS(Totals, rows, offsets, sizes, cycles)
  };

  void Add(const Reading& reading, std::optional<Raises> event);

  float quiet_ = kQuietRows;
  uint64_t onset_ = 0;
  Time onset_time_;
  uint64_t far_rows_ = 0;
  uint64_t returns_ = 0;  // to its usual range
  double largest_ = 0;
  Expectation expectation_;
  Totals running_;
  Totals told_;  // up to the last row of the event

  LOCKSTEP_FIELDS(ChannelChange, channel, quiet_, onset_, onset_time_, far_rows_, returns_,
                  largest_, expectation_, running_, told_)
};

// Turns each member whose values went against the others' in the latest rows. A detector's signs
// are those of what the common factors leave, and the values may have others.
std::vector<Member> AlignSigns(const Baseline& baseline, std::vector<Member> members, size_t rows);

// The mean correlation of pairs of the members' values, signs applied, over rows of these ages.
// Missing if there are too few.
float MeanCorrelation(const Baseline& baseline, std::span<const Member> members, size_t first_age,
                      size_t end_age);

}  // namespace lockstep
