#include "service/stats/horseshoe.h"

#include <algorithm>
#include <array>
#include <boost/math/quadrature/trapezoidal.hpp>
#include <cmath>
#include <complex>
#include <memory>
#include <mutex>

namespace lockstep {
namespace {

// At τ = 1 the prior no longer says that signals are the exception.
constexpr double kLargestTau = 0.9;

constexpr int kTausPerDecade = 4;
constexpr int kTaus = 6 * kTausPerDecade + 1;
constexpr float kPointsPerUnit = 8;
constexpr size_t kPoints = 81;

}  // namespace

double HorseshoeWeight(double x, double tau) {
  // In log u the integrand is smooth and dies away at both ends, where the trapezoid rule is best.
  // The two parts of the complex number are the numerator and the denominator.
  const auto integrand = [&](double log_u) {
    const double u = std::exp(log_u);
    const double shrunk = 1 / (1 + u);
    const double density = std::sqrt(u * shrunk) * std::exp(-x * x * shrunk / 2) / (u + tau * tau);
    return std::complex(u * shrunk * density, density);
  };
  const double low = 2 * std::log(tau) - 40;
  const double high = std::log1p(x * x) + 20;
  const auto parts = boost::math::quadrature::trapezoidal(integrand, low, high, 1e-5);
  return parts.real() / parts.imag();
}

double CountTau(std::span<const float> x) {
  const auto size = static_cast<double>(x.size());
  const double cut = std::sqrt(2 * std::log(size));
  const auto count = std::ranges::count_if(x, [&](float value) { return std::abs(value) >= cut; });
  return std::min(std::max(1.0, static_cast<double>(count)) / size, kLargestTau);
}

const HorseshoeRule& HorseshoeRule::Near(double tau) {
  static std::array<std::once_flag, kTaus> built;
  static std::array<std::unique_ptr<HorseshoeRule>, kTaus> rules;
  const auto steps = std::lround(std::log10(kLargestTau / tau) * kTausPerDecade);
  const int index = std::clamp<int>(static_cast<int>(steps), 0, kTaus - 1);
  std::call_once(built[index], [index] {
    const double decades = static_cast<double>(index) / kTausPerDecade;
    rules[index].reset(new HorseshoeRule(kLargestTau * std::pow(10, -decades)));
  });
  return *rules[index];
}

HorseshoeRule::HorseshoeRule(double tau) : tau_(tau), weights_(kPoints) {
  for (size_t i = 0; i < kPoints; ++i) {
    weights_[i] = static_cast<float>(HorseshoeWeight(static_cast<double>(i) / kPointsPerUnit, tau));
  }
}

float HorseshoeRule::Weight(float x) const {
  const float position = std::abs(x) * kPointsPerUnit;
  if (position >= kPoints - 1) {
    // Far out, 1 - weight falls as 1 / x².
    const float ratio = (kPoints - 1) / position;
    return 1 - (1 - weights_.back()) * ratio * ratio;
  }
  const auto below = static_cast<size_t>(position);
  return std::lerp(weights_[below], weights_[below + 1], position - static_cast<float>(below));
}

}  // namespace lockstep
