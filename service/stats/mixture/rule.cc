#include "service/stats/mixture/rule.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <memory>
#include <mutex>

#include "service/stats/mixture/prior.h"

namespace lockstep {
namespace {

constexpr int kTausPerDecade = 4;
constexpr int kTaus = 6 * kTausPerDecade + 1;
constexpr float kPointsPerUnit = 8;
constexpr size_t kPoints = 81;

template <typename Value>
double ShareOfLarge(std::span<const Value> x) {
  const auto size = static_cast<double>(x.size());
  const auto cut = static_cast<Value>(std::sqrt(2 * std::log(size)));
  const auto count = std::ranges::count_if(x, [&](Value value) { return std::abs(value) >= cut; });
  return std::min(std::max(1.0, static_cast<double>(count)) / size, kLargestCountedTau);
}

}  // namespace

double CountTau(std::span<const float> x) { return ShareOfLarge(x); }
double CountTau(std::span<const double> x) { return ShareOfLarge(x); }

const Rule& Rule::Near(v1::Prior prior, double tau) {
  struct Slot {
    std::once_flag built;
    std::unique_ptr<Rule> rule;
  };
  static std::array<std::array<Slot, kTaus>, v1::Prior_ARRAYSIZE> slots;
  const auto steps = std::lround(std::log10(kLargestCountedTau / tau) * kTausPerDecade);
  const int index = std::clamp<int>(static_cast<int>(steps), 0, kTaus - 1);
  Slot& slot = slots.at(prior)[index];
  std::call_once(slot.built, [&] {
    const double decades = static_cast<double>(index) / kTausPerDecade;
    slot.rule.reset(new Rule(prior, kLargestCountedTau * std::pow(10, -decades)));
  });
  return *slot.rule;
}

Rule::Rule(v1::Prior prior, double tau) : prior_(prior), tau_(tau), weights_(kPoints) {
  Mixture mixture(prior, tau);
  for (size_t i = 0; i < kPoints; ++i) {
    weights_[i] = static_cast<float>(mixture.Weight(static_cast<double>(i) / kPointsPerUnit));
  }
  const auto first_signal =
      std::ranges::find_if(weights_, [](float weight) { return weight > 0.5F; });
  surely_noise_ = static_cast<float>(first_signal - weights_.begin() - 1) / kPointsPerUnit;
}

float Rule::Weight(float x) const {
  const float position = std::abs(x) * kPointsPerUnit;
  if (position >= kPoints - 1) {
    return static_cast<float>(ExtendWeight(prior_, weights_.back(), position / (kPoints - 1)));
  }
  const auto below = static_cast<size_t>(position);
  return std::lerp(weights_[below], weights_[below + 1], position - static_cast<float>(below));
}

}  // namespace lockstep
