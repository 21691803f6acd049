#include "service/baseline/cycle.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace lockstep {
namespace {

constexpr ShapeFit<float> kUnseen = {.latest = kMissing};

}  // namespace

Cycle::Cycle(size_t channels, size_t knots)
    : knots_(knots),
      width_(Padded(channels)),
      channels_(channels),
      fits_(width_ / kLanes),
      shapes_(knots * width_, kMissing),
      removed_(width_),
      sums_(width_),
      counts_(width_),
      finished_(width_, kMissing) {
  for (ShapeFit<Lanes>& block : fits_) block.latest.fill(kMissing);
}

float* Cycle::Knot(int64_t knot) {
  const auto count = static_cast<int64_t>(knots_);
  return &shapes_[(knot % count + count) % count * width_];
}

void Cycle::Step(double position, const float* values, const float* learning, float* shapes,
                 const std::function<bool(uint32_t)>& is_built_on, std::vector<Switch>& switches) {
  const double place = position * static_cast<double>(knots_);
  const auto before = static_cast<int64_t>(std::floor(place));
  const BetweenKnots between{Knot(before), Knot(before + 1),
                             static_cast<float>(place - std::floor(place))};
  if (const int64_t nearest = std::llround(place); nearest != knot_) {
    FinishKnot(fits_,
               {static_cast<float>(knots_), sums_.data(), counts_.data(), Knot(knot_),
                finished_.data(), Knot(finished_knot_), learning, removed_.data()},
               switching_);
    finished_knot_ = std::exchange(knot_, nearest);
    for (const uint32_t i : switching_) {
      if (is_built_on(i)) continue;
      const bool removed = removed_[i] != 0;
      removed_[i] = removed ? 0 : 1;
      shaped_ = removed ? shaped_ - 1 : shaped_ + 1;
      const float shape = ShapeOf(between, i);
      switches.push_back({i, removed ? shape : -shape});
    }
  }
  GatherValues(values, shapes, width_, sums_.data(), counts_.data());
  if (shaped_ > 0) AddShapes(between, removed_.data(), width_, shapes);
}

void Cycle::Relearn(size_t channel) {
  ShapeFit<Lanes>& block = fits_[channel / kLanes];
  const float latest = block.latest[channel % kLanes];
  if (!std::isnan(latest)) block.level[channel % kLanes] = latest;
}

void Cycle::Restart(size_t channel) {
  for (size_t i = channel; i < shapes_.size(); i += width_) shapes_[i] = kMissing;
  shaped_ -= removed_[channel] != 0 ? 1 : 0;
  removed_[channel] = sums_[channel] = counts_[channel] = 0;
  finished_[channel] = kMissing;
  SetLane(fits_[channel / kLanes], channel % kLanes, kUnseen);
}

void Cycle::Persist(Archive& archive) {
  archive.Version("cycle", 1);
  archive("knots", knots_);
  archive.Require(knots_ > 0 && knots_ <= kMostKnots);
  if (archive.restoring()) shapes_.assign(knots_ * width_, kMissing);
  archive("knot", knot_)("finished_knot", finished_knot_);
  archive.PerChannel("shapes", shapes_, knots_);
  std::vector<ShapeFit<float>> fits(channels_);
  for (size_t i = 0; i < channels_; ++i) fits[i] = GetLane(fits_[i / kLanes], i % kLanes);
  archive.PerChannel("channels", fits);
  for (size_t i = 0; i < channels_; ++i) SetLane(fits_[i / kLanes], i % kLanes, fits[i]);
  archive.PerChannel("removed", removed_);
  archive.PerChannel("sums", sums_);
  archive.PerChannel("counts", counts_);
  archive.PerChannel("finished", finished_);
  shaped_ = std::ranges::count(removed_, 1);
}

}  // namespace lockstep
