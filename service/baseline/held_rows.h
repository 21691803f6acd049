// What a channel does while it is not learned from, in case that becomes the new normal.
#pragma once

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "service/base/fields.h"
#include "service/baseline/channel_model.h"

namespace lockstep {

struct HeldRows {
  static constexpr float kMemoryRows = 200;
  static constexpr float kErrorRows = 24;

  float rows = 0;
  float level = 0;
  float error = 0;       // the last of the forecast's
  float error_size = 0;  // their mean size, less any bias

  void Add(float value, float forecast_error, float usual_size) {
    if (std::isnan(forecast_error)) return;
    if (rows == 0) error_size = usual_size;
    rows = std::min(rows + 1, kMemoryRows);
    // The first rows count least, since the change may take a while.
    level += (value - level) / ((rows + 1) / 2);
    // Clipped, so that the errors of the change itself do not pass for a new spread.
    const float size = std::abs(forecast_error - std::exchange(error, forecast_error)) /
                       std::numbers::sqrt2_v<float>;
    error_size += (std::min(size, kOutlier * error_size) - error_size) / kErrorRows;
  }

  LOCKSTEP_FIELDS(HeldRows, rows, level, error, error_size)
};

}  // namespace lockstep
