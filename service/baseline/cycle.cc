#include "service/baseline/cycle.h"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>

#include "service/stats/row_kernels.h"

namespace lockstep {
namespace {

// Memories, in periods.
constexpr float kShapeMemory = 8;
constexpr float kLevelMemory = 2;
constexpr float kJudgingMemory = 4;
// A period holds about this many independent looks at a smooth shape.
constexpr float kLooksPerPeriod = 8;

// The share of variance that a shape must forecast to be removed, and then to stay so.
constexpr float kExplainedToStart = 0.7F;
constexpr float kExplainedToStay = 0.1F;
constexpr float kSignificance = 12;
constexpr float kOutlier = 4;

}  // namespace

Cycle::Cycle(size_t channels, size_t knots)
    : knots_(knots),
      width_(Padded(channels)),
      channels_(channels),
      shapes_(knots * width_, kMissing),
      removed_(width_),
      sums_(width_),
      counts_(width_),
      finished_(width_, kMissing),
      scratch_(width_) {}

float* Cycle::Knot(int64_t knot) {
  const auto count = static_cast<int64_t>(knots_);
  return &shapes_[(knot % count + count) % count * width_];
}

void Cycle::Step(double position, const float* values, const float* learning, float* shapes,
                 const std::function<bool(uint32_t)>& is_built_on, std::vector<Switch>& switches) {
  const double place = position * static_cast<double>(knots_);
  const auto before = static_cast<int64_t>(std::floor(place));
  const auto along = static_cast<float>(place - std::floor(place));
  const float* left = Knot(before);
  const float* right = Knot(before + 1);
  const auto shape_of = [&](size_t i) {
    // A knot that no row has reached, such as a weekend's, takes its neighbour's value.
    const float from = std::isnan(left[i]) ? right[i] : left[i];
    const float shape = std::isnan(right[i]) ? from : from + along * (right[i] - from);
    return std::isnan(shape) ? 0 : shape;
  };

  if (const int64_t nearest = std::llround(place); nearest != knot_) {
    FinishKnot(learning);
    knot_ = nearest;
    for (uint32_t i = 0; i < channels_.size(); ++i) {
      const bool removed = removed_[i] != 0;
      if (learning[i] == 0 || Forecasts(channels_[i], removed) == removed || is_built_on(i))
        continue;
      removed_[i] = removed ? 0 : 1;
      shaped_ = removed ? shaped_ - 1 : shaped_ + 1;
      switches.push_back({i, removed ? shape_of(i) : -shape_of(i)});
    }
  }

  const auto size = static_cast<Eigen::Index>(width_);
  Eigen::ArrayXf::Map(scratch_.data(), size) =
      Eigen::ArrayXf::Map(values, size) - Eigen::ArrayXf::Map(shapes, size);
  AddPresent(scratch_.data(), width_, sums_.data(), counts_.data());
  if (shaped_ == 0) return;
  for (size_t i = 0; i < channels_.size(); ++i) shapes[i] += removed_[i] * shape_of(i);
}

void Cycle::FinishKnot(const float* learning) {
  float* waiting = Knot(finished_knot_);
  const float* shapes = Knot(knot_);
  for (size_t i = 0; i < channels_.size(); ++i) {
    if (!std::isnan(finished_[i])) waiting[i] = finished_[i];
    finished_[i] = kMissing;
    if (counts_[i] == 0) continue;
    const float mean = sums_[i] / counts_[i];
    channels_[i].latest = mean - (std::isnan(shapes[i]) ? 0 : shapes[i]);
    if (learning[i] != 0) finished_[i] = Learn(channels_[i], mean, shapes[i]);
  }
  finished_knot_ = knot_;
  std::ranges::fill(sums_, 0.F);
  std::ranges::fill(counts_, 0.F);
}

float Cycle::Learn(Channel& channel, float mean, float shape) const {
  const auto knots = static_cast<float>(knots_);
  if (channel.knots_seen++ == 0) channel.level = mean;
  const float seen = mean - channel.level;
  if (std::isnan(shape)) return seen;

  if (channel.judged++ == 0) {
    channel.seen_mean = seen;
    channel.shape_mean = shape;
  }
  // Slow drift is taken out of both, or any wandering channel would seem to be forecast.
  const float drift_rate = std::min(kLooksPerPeriod / knots, 0.5F);
  const float seen_part = seen - channel.seen_mean;
  const float shape_part = shape - channel.shape_mean;
  channel.seen_mean += drift_rate * seen_part;
  channel.shape_mean += drift_rate * shape_part;
  const float rate = 1 / std::min(channel.judged, kJudgingMemory * std::max(knots, 24.F));
  channel.seen_square += rate * (seen_part * seen_part - channel.seen_square);
  channel.shape_square += rate * (shape_part * shape_part - channel.shape_square);
  channel.product += rate * (seen_part * shape_part - channel.product);

  // One event must not come back as an echo a period later.
  channel.typical_error += rate * (std::abs(seen - shape) - channel.typical_error);
  const float limit = kOutlier * channel.typical_error;
  const float error = std::clamp(seen - shape, -limit, limit);
  channel.level += error / (kLevelMemory * knots);
  // The first periods were seen against a poor level, so later ones weigh more.
  return shape + error / std::min(1.5F + channel.judged / knots / 2, kShapeMemory);
}

bool Cycle::Forecasts(const Channel& channel, bool already) const {
  if (channel.seen_square <= 0) return false;
  const float explained = (2 * channel.product - channel.shape_square) / channel.seen_square;
  if (already) return explained > kExplainedToStay;
  const auto knots = static_cast<float>(knots_);
  const float looks = channel.judged * std::min(kLooksPerPeriod / knots, 1.F);
  return looks >= kLooksPerPeriod && explained > kExplainedToStart &&
         explained * looks > kSignificance * (1 - explained);
}

void Cycle::Relearn(size_t channel) {
  if (!std::isnan(channels_[channel].latest)) channels_[channel].level = channels_[channel].latest;
}

void Cycle::Restart(size_t channel) {
  for (size_t i = channel; i < shapes_.size(); i += width_) shapes_[i] = kMissing;
  shaped_ -= removed_[channel] != 0 ? 1 : 0;
  removed_[channel] = sums_[channel] = counts_[channel] = 0;
  finished_[channel] = kMissing;
  channels_[channel] = {};
}

void Cycle::Persist(Archive& archive) {
  archive.Version("cycle", 1);
  archive("knots", knots_);
  archive.Require(knots_ > 0 && knots_ <= kMostKnots);
  if (archive.restoring()) shapes_.assign(knots_ * width_, kMissing);
  archive("knot", knot_)("finished_knot", finished_knot_);
  archive.PerChannel("shapes", shapes_, knots_);
  archive.PerChannel("channels", channels_);
  archive.PerChannel("removed", removed_);
  archive.PerChannel("sums", sums_);
  archive.PerChannel("counts", counts_);
  archive.PerChannel("finished", finished_);
  shaped_ = std::ranges::count(removed_, 1);
}

}  // namespace lockstep
