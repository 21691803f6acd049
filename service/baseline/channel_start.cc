#include "service/baseline/channel_start.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "service/stats/median.h"
#include "service/stats/normal.h"

namespace lockstep {
namespace {

// A first move is this many of the channel's units.
constexpr double kFirstMove = 100;
// A change of less than this share of the value is arithmetic, not a move. A first move is an
// alarm, so for one that has long been constant there is room for the error of a long sum.
constexpr double kRounding = 1e-14;
constexpr double kSummedRounding = 1e-11;
constexpr double kSmallestUnit = 1e-200;

// A standard deviation that outliers do not sway and ties do not make 0.
double RobustSpread(std::vector<double> deviations) {
  std::erase(deviations, 0.0);
  for (double& deviation : deviations) deviation = std::abs(deviation);
  return std::max(Median(deviations) / kMedianAbsNormal, kSmallestUnit);
}

// Forecasts the origin or, if the channel wanders, its last value.
FirstModel SimpleModel(double origin, double unit, double last, bool wanders, double age) {
  const auto lag = static_cast<float>(std::clamp((last - origin) / unit, -1e6, 1e6));
  const float level = wanders ? lag : 0;
  const float pull = wanders ? 0 : -1;
  constexpr auto kSwing = static_cast<float>(kMeanAbsNormal);
  return {origin,
          unit,
          {.previous = lag, .lag = level, .fast = level, .slow = level, .swing = kSwing},
          {.slopes = {0, pull, pull, pull}, .spread_base = 0.5F, .spread_gain = 0.5F / kSwing},
          age};
}

}  // namespace

std::optional<FirstModel> ChannelStart::AddOther(double value, uint64_t ready_after) {
  if (std::isnan(value)) return std::nullopt;
  if (seen_ >= kValues && moves_ > 0) return FromValues();

  // Whole numbers are exact.
  const double rounding =
      seen_ < kValues || value == std::trunc(value) ? kRounding : kSummedRounding;
  if (seen_ > 0 && std::abs(value - values_[0]) <= rounding * std::abs(value)) value = values_[0];
  if (seen_ >= kValues && value != values_[0]) {
    if (seen_ >= ready_after) return FromFirstMove(value);
    seen_ = 0;
  }
  if (seen_ < kValues) {
    moves_ += seen_ > 0 && value != values_[0] ? 1 : 0;
    values_[seen_] = value;
  }
  ++seen_;
  return std::nullopt;
}

FirstModel ChannelStart::FromValues() const {
  auto sorted = values_;
  const double origin = Median(sorted);
  std::vector<double> deviations;
  std::vector<double> steps;
  for (size_t i = 0; i < kValues; ++i) {
    deviations.push_back(values_[i] - origin);
    if (i > 0) steps.push_back(values_[i] - values_[i - 1]);
  }
  const double spread = RobustSpread(deviations);
  const double step = RobustSpread(steps);
  return SimpleModel(origin, std::min(spread, step), values_.back(), step < spread, kValues);
}

FirstModel ChannelStart::FromFirstMove(double value) const {
  const double unit = std::max(std::abs(value - values_[0]) / kFirstMove, kSmallestUnit);
  FirstModel model = SimpleModel(values_[0], unit, values_[0], false, static_cast<double>(seen_));
  model.forecast.dither = 3;
  return model;
}

}  // namespace lockstep
