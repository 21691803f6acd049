// Every channel's usual shape over one period.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "service/base/archive.h"
#include "service/base/lanes.h"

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

  void MoveLevel(size_t channel, float change) { channels_[channel].level += change; }
  // Takes the channel's latest values as its level.
  void Relearn(size_t channel);
  void Restart(size_t channel);

  void Persist(Archive& archive);

 private:
  struct Channel {
    float level = 0;
    float knots_seen = 0;
    float latest = kMissing;  // the last mean of a knot, less the shape
    float typical_error = 0;
    // Seen and forecast values, as their moving means and their moments about those.
    float seen_mean = 0;
    float shape_mean = 0;
    float seen_square = 0;
    float shape_square = 0;
    float product = 0;
    float judged = 0;

    LOCKSTEP_FIELDS(Channel, level, knots_seen, latest, typical_error, seen_mean, shape_mean,
                    seen_square, shape_square, product, judged)
  };

  float* Knot(int64_t knot);
  void FinishKnot(const float* learning);
  // Returns the knot's new value.
  float Learn(Channel& channel, float mean, float shape) const;
  bool Forecasts(const Channel& channel, bool already) const;

  size_t knots_;
  size_t width_;
  std::vector<Channel> channels_;
  Floats shapes_;   // knots × channels; NaN until seen
  Floats removed_;  // per channel, 1 or 0
  size_t shaped_ = 0;
  int64_t knot_ = 0;  // the one being gathered, counted from the start of time
  Floats sums_;
  Floats counts_;
  int64_t finished_knot_ = 0;  // whose new values wait until it is out of use
  Floats finished_;
  Floats scratch_;
};

}  // namespace lockstep
