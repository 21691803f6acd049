// Evidence that is no score of a value: a value that is absent, or a rule that is broken.
#pragma once

#include <cstdint>

#include "lockstep/v1/alarm.pb.h"
#include "service/base/fields.h"

namespace lockstep {

// For what a person has said is an alarm. It is a rarity of 12.
inline constexpr float kCertain = 27.64F;

struct Breach {
  uint32_t channel = 0;
  v1::Pattern pattern = v1::PATTERN_UNSPECIFIED;
  // In nats, allowing for the other channels that are tested like this one.
  float surprise = 0;
  uint32_t rows = 1;  // that it has lasted
  double observed = 0;
  double expected = 0;

  LOCKSTEP_FIELDS(Breach, channel, pattern, surprise, rows, observed, expected)
};

}  // namespace lockstep
