// What a channel does while it is not learned from, in case that becomes the new normal.
#pragma once

#include <algorithm>
#include <cmath>

#include "service/base/fields.h"

namespace lockstep {

struct HeldRows {
  static constexpr float kMemoryRows = 200;

  float rows = 0;
  float level = 0;
  float error = 0;       // the mean forecast error
  float error_size = 0;  // the mean distance from that

  void Add(float value, float forecast_error) {
    if (std::isnan(value)) return;
    rows = std::min(rows + 1, kMemoryRows);
    level += (value - level) / rows;
    if (rows > 1) error_size += (std::abs(forecast_error - error) - error_size) / (rows - 1);
    error += (forecast_error - error) / rows;
  }

  LOCKSTEP_FIELDS(HeldRows, rows, level, error, error_size)
};

}  // namespace lockstep
