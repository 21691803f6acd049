// Every channel's usual shape over one period.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "service/base/archive.h"
#include "service/baseline/cycle_kernel.h"

namespace lockstep {

// Holt-Winters on evenly spaced knots, with straight lines between them. A knot is updated only
// after the rows have left it behind, so a shape is always judged on rows that it has not seen, and
// it is removed only from the channels that it really forecasts.
class Cycle {
 public:
  static constexpr size_t kMostKnots = 7 * 24;

  // A channel whose shape has just started or stopped being removed, and by how much that moved it.
  struct Switch {
    uint32_t channel;
    float change;
  };

  Cycle(size_t channels, size_t knots);

  // `position` counts periods. Takes what `shapes` leaves of `values`, and adds its own part to
  // `shapes`. A channel whose `learning` is 0 is not learned from. One for which another cycle has
  // been built on this one stays as it is, removed or not.
  void Step(double position, const float* values, const float* learning, float* shapes,
            const std::function<bool(uint32_t)>& is_built_on, std::vector<Switch>& switches);

  size_t knots() const { return knots_; }
  bool removes(size_t channel) const { return removed_[channel] != 0; }
  size_t channels_with_shape() const { return shaped_; }

  void MoveLevel(size_t channel, float change) {
    fits_[channel / kLanes].level[channel % kLanes] += change;
  }
  // Takes the channel's latest values as its level.
  void Relearn(size_t channel);
  void Restart(size_t channel);

  void Persist(Archive& archive);

 private:
  float* Knot(int64_t knot);

  size_t knots_;
  size_t width_;
  size_t channels_;
  std::vector<ShapeFit<Lanes>> fits_;
  Floats shapes_;   // knots × channels; NaN until seen
  Floats removed_;  // per channel, 1 or 0
  size_t shaped_ = 0;
  int64_t knot_ = 0;  // the one being gathered, counted from the start of time
  Floats sums_;
  Floats counts_;
  int64_t finished_knot_ = 0;  // whose new values wait until it is out of use
  Floats finished_;
  std::vector<uint32_t> switching_;
};

}  // namespace lockstep
