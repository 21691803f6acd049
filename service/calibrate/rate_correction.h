// Corrects a surprise that combines many tests by how often it has really been so high.
#pragma once

#include <string_view>

#include "service/calibrate/tails.h"

namespace lockstep {

// A surprise below this is of no interest to anyone, and need not be worked out.
inline constexpr float kLeastSurprise = 0;

// An event that has become the new normal was real, and says nothing of the rate of false alarms.
enum class Ending { kOver, kNewNormal };

class RateCorrection {
 public:
  // In nats. The bounds keep a bad week from hiding overwhelming evidence.
  struct Limits {
    float wildness = 0;
    float most_up = 0;
    float most_down = 0;
    // A wild stream has real events among its peaks too, so it may come this much more often than
    // it claims.
    float tolerance = 0;

    LOCKSTEP_FIELDS(Limits, wildness, most_up, most_down, tolerance)
  };

  RateCorrection();

  // An alarm is one peak, however its surprise comes and goes.
  void Add(float surprise, bool in_alarm);
  void EndAlarm(Ending ending) {
    ending == Ending::kOver ? peaks_.EndCluster(0) : peaks_.DropCluster(0);
  }
  void EndStretch() { peaks_.EndStretch(); }
  void Fit(const Limits& limits);

  float operator()(float surprise) const;

  void Persist(Archive& archive);

 private:
  Tails peaks_;
  Limits limits_;
  float held_ = 0;
};

}  // namespace lockstep
