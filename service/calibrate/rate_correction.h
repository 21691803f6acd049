// Corrects a surprise that combines many tests by how often it has really been so high.
#pragma once

#include <cstdint>

#include "service/calibrate/tails.h"

namespace lockstep {

// A surprise below this is of no interest to anyone, and need not be worked out.
inline constexpr float kLeastSurprise = 0;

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

  // Whether a gross event is among the peaks, and so makes the next one less of a surprise.
  enum class Gross : uint8_t { kCounted, kLeftOut };

  explicit RateCorrection(Gross gross);

  // An alarm is one peak, however its surprise comes and goes.
  void Add(float surprise, bool in_alarm);
  void EndAlarm() { peaks_.EndCluster(0); }
  void Restart() { peaks_.Restart(0); }
  void EndStretch() { peaks_.EndStretch(); }
  void Fit(const Limits& limits);

  float operator()(float surprise) const;

  void Persist(Archive& archive);

 private:
  Gross gross_;
  Tails peaks_;
  Limits limits_;
  float held_ = 0;
};

}  // namespace lockstep
