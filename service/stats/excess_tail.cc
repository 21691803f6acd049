#include "service/stats/excess_tail.h"

#include <algorithm>
#include <cmath>

#include "service/stats/normal.h"

namespace lockstep {
namespace {

constexpr size_t kPoints = 200;
// Computed past the table's end, so that its last tails are complete.
constexpr size_t kComputedPoints = 280;

}  // namespace

ExcessTail::ExcessTail(size_t size, double expected) : surprises_(kPoints) {
  const auto coordinates = static_cast<double>(size);
  const double cut = NormalScore(expected / coordinates / 2);
  const double step = (40 + expected + 10 * std::sqrt(expected)) / kPoints;
  squared_cut_ = static_cast<float>(cut * cut);
  points_per_unit_ = static_cast<float>(1 / step);

  // The expected number of coordinates that add more than `steps`.
  const auto beyond = [&](double steps) {
    return 2 * coordinates * NormalTail(std::sqrt(cut * cut + 2 * steps * step));
  };
  std::vector<double> jumps(kComputedPoints);
  std::vector<double> mass(kComputedPoints);
  mass[0] = std::exp(-beyond(0.5));
  for (size_t k = 1; k < kComputedPoints; ++k) {
    const auto steps = static_cast<double>(k);
    jumps[k] = steps * (beyond(steps - 0.5) - beyond(steps + 0.5));
    for (size_t j = 1; j <= k; ++j) mass[k] += jumps[j] * mass[k - j];
    mass[k] /= steps;
  }
  double tail = 0;
  for (size_t k = kComputedPoints - 1; k > 0; --k) {
    if (k < kPoints) surprises_[k] = static_cast<float>(-std::log(tail + mass[k] / 2));
    tail += mass[k];
  }
}

float ExcessTail::Surprise(float excess) const {
  // Past the table, the last segment goes on.
  const float position = excess * points_per_unit_;
  const auto below = static_cast<int>(std::min<float>(position, kPoints - 2));
  const float slope = surprises_[below + 1] - surprises_[below];
  return surprises_[below] + slope * (position - static_cast<float>(below));
}

float ExcessTail::ExcessAt(float surprise) const {
  const auto above = std::ranges::lower_bound(surprises_, surprise) - surprises_.begin();
  return static_cast<float>(std::max<ptrdiff_t>(above - 1, 0)) / points_per_unit_;
}

}  // namespace lockstep
