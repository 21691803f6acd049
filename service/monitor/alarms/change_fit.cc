#include "service/monitor/alarms/change_fit.h"

#include <algorithm>
#include <cmath>

namespace lockstep {
namespace {

constexpr float kFewestValues = 32;

float Statistic(Raises raises, float value) {
  return raises == Raises::kVariance ? value * value : value;
}

float MeanLogRatio(Raises raises, float mean_statistic, float size) {
  if (raises == Raises::kVariance) return (mean_statistic * (1 - 1 / size) - std::log(size)) / 2;
  return size * (mean_statistic - size / 2);
}

}  // namespace

float LogRatio(Raises raises, float value, float size) {
  return MeanLogRatio(raises, Statistic(raises, value), size);
}

ChangeFit FitChange(Raises raises, std::span<const float> signal, float spread, size_t fewest,
                    size_t most) {
  const float usual = raises == Raises::kVariance ? 1 : 0;
  ChangeFit best{.rows = std::min(fewest, signal.size()), .size = usual};
  float sum = 0;
  float count = 0;
  for (size_t rows = 1; rows <= std::min(most, signal.size()); ++rows) {
    if (!std::isnan(signal[rows - 1])) {
      sum += Statistic(raises, signal[rows - 1] / spread);
      ++count;
    }
    if (rows < std::min(fewest, signal.size()) || sum <= usual * count) continue;
    const float log_ratio = count * MeanLogRatio(raises, sum / count, sum / count);
    if (log_ratio > best.log_ratio) best = {rows, sum / count, log_ratio};
  }
  return best;
}

std::optional<float> MeanSquare(std::span<const float> signal) {
  float squares = 0;
  float count = 0;
  for (const float value : signal) {
    if (std::isnan(value)) continue;
    squares += value * value;
    ++count;
  }
  return count >= kFewestValues ? std::optional(squares / count) : std::nullopt;
}

}  // namespace lockstep
