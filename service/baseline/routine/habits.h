// The bursts that recur by the clock or the calendar, such as a nightly job's.
//
// One that comes on time and at its usual size is taken out of the row, so it is neither judged nor
// learned from. Any other is left in, and so is as rare as if the channel never burst at all.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "service/baseline/breach.h"
#include "service/baseline/learned_channels.h"
#include "service/baseline/routine/bursts.h"
#include "service/baseline/routine/calendar.h"

namespace lockstep {

struct Habit {
  uint32_t channel = 0;
  v1::Routine::Clock clock = v1::Routine::CLOCK_UNSPECIFIED;
  double due = 0;
  double seconds = 0;
  double size = 0;
  uint32_t kept = 0;    // times that it has come since it was last missed
  uint32_t absent = 0;  // times in a row that it has not come
  // A bit for each weekday, or for an hourly one each hour, on which it came last time.
  uint32_t slots = 0;
  // Of the time that is due: the burst so far, the rows with a value, and what went wrong.
  Burst present;
  uint32_t rows = 0;
  v1::RoutineBreak fault = v1::ROUTINE_BREAK_UNSPECIFIED;

  LOCKSTEP_FIELDS(Habit, channel, clock, due, seconds, size, kept, absent, slots, present, rows,
                  fault)
};

v1::Routine RoutineOf(const Habit& habit, const std::string& channel);

class Habits {
 public:
  Habits(size_t channels, const v1::Settings& settings);

  // Makes missing the values that a habit accounts for, and reports the habits that have not come.
  void Excuse(Time time, const LearnedChannels& channels, double* values,
              std::vector<Breach>& breaches);
  // Takes that row once the channels have judged it. Those that gain a habit are renewed.
  void Learn(Time time, LearnedChannels& channels, const double* values);

  std::span<const Habit> all() const { return habits_; }
  // The habit that a shift of the channel is most like, or null.
  const Habit* Like(uint32_t channel, double shift) const;

  void Persist(Archive& archive);

 private:
  // Returns whether its burst is going on.
  bool Follow(Habit& habit, double now, const LearnedChannels& channels, double* values) const;
  void Finish(Habit& habit, double now, std::vector<Breach>& breaches);
  float MissSurprise(const Habit& habit) const;
  uint32_t SlotOf(const Habit& habit) const;

  size_t channels_;
  Calendar calendar_;
  double last_ = 0;
  double step_ = 0;    // the shortest between rows, lately
  double misses_ = 0;  // of habits that had been kept, fading as others are
  Bursts bursts_;
  std::vector<Habit> habits_;  // in the scan order
};

}  // namespace lockstep
