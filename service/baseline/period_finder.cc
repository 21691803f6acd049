#include "service/baseline/period_finder.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <complex>
#include <numeric>
#include <unsupported/Eigen/FFT>

namespace lockstep {
namespace {

constexpr size_t kMostValues = 2048;
constexpr uint64_t kMostRowsPerValue = 64;
constexpr size_t kFewestPeriods = 3;
// A peak must be this high, and this far above the trough before it.
constexpr float kLeastCorrelation = 0.25F;
constexpr float kLeastRise = 0.3F;
// The first peak that comes this close to the highest is the period; the rest are its multiples.
constexpr float kNearlyHighest = 0.85F;

// The share of its first rise that a period keeps, on average, at all its multiples.
constexpr float kLeastKept = 0.5F;

// Of the series less its straight-line trend.
std::vector<float> Autocorrelation(std::span<const float> series) {
  const auto size = static_cast<Eigen::Index>(series.size());
  const Eigen::ArrayXf ramp = Eigen::ArrayXf::LinSpaced(size, -1, 1);
  std::vector<float> values(std::bit_ceil(2 * series.size()));
  auto centred = Eigen::ArrayXf::Map(values.data(), size);
  centred = Eigen::ArrayXf::Map(series.data(), size);
  centred -= centred.mean() + ramp * ((centred * ramp).sum() / ramp.square().sum());

  Eigen::FFT<float> fft;
  std::vector<std::complex<float>> spectrum;
  fft.fwd(spectrum, values);
  for (std::complex<float>& term : spectrum) term = std::norm(term);
  fft.inv(values, spectrum);
  values.resize(series.size() * 3 / 4);
  const float variance = values[0] / static_cast<float>(size);
  for (size_t lag = 0; lag < values.size(); ++lag) {
    values[lag] =
        variance > 0 ? values[lag] / static_cast<float>(series.size() - lag) / variance : 0;
  }
  return values;
}

// The centre of the peak nearest to `guess`, to a fraction of a step.
double PeakNear(const std::vector<float>& correlation, double guess, double period) {
  const auto reach = std::max<ptrdiff_t>(std::lround(period / 8), 1);
  const auto middle = correlation.begin() + std::lround(guess);
  const auto top = std::max_element(middle - reach, middle + reach + 1);
  // A parabola through wide shoulders is not swayed by noise at the top.
  const auto side = [&](ptrdiff_t first) {
    return std::accumulate(top + first, top + first + reach, 0.0);
  };
  const double left = side(-reach);
  const double right = side(1);
  const auto width = static_cast<double>(reach);
  const double bend = 2 * width * *top - left - right;
  const double offset = bend > 0 ? (right - left) / bend * (2 * width + 1) / 6 : 0;
  return static_cast<double>(top - correlation.begin()) + std::clamp(offset, -width / 2, width / 2);
}

// A heap that fills at a rough pace looks periodic too, but its phase slips, and a shape learned
// from it would be wrong a few periods on.
bool KeepsTime(const std::vector<float>& correlation, double period) {
  const auto rise = [&](int multiple) {
    return correlation[std::lround(multiple * period)] -
           correlation[std::lround((multiple - 0.5) * period)];
  };
  const auto last = static_cast<int>(static_cast<double>(correlation.size() - 1) / period);
  float total = 0;
  for (int multiple = 1; multiple <= last; ++multiple) total += rise(multiple);
  return total >= kLeastKept * rise(1) * static_cast<float>(last);
}

}  // namespace

std::optional<double> FindPeriod(std::span<const float> series) {
  const std::vector<float> correlation = Autocorrelation(series);
  const float least = std::max(kLeastCorrelation, 5 / std::sqrt(static_cast<float>(series.size())));
  std::vector<size_t> peaks;
  float highest = 0;
  float trough = correlation[1];
  for (size_t lag = 2; lag <= series.size() / kFewestPeriods; ++lag) {
    const float value = correlation[lag];
    trough = std::min(trough, value);
    if (value < least || value - trough < kLeastRise || correlation[2 * lag] < least) continue;
    const auto reach = std::max<ptrdiff_t>(static_cast<ptrdiff_t>(lag / 8), 1);
    const auto here = correlation.begin() + static_cast<ptrdiff_t>(lag);
    if (value < here[-1] || value < here[1] ||
        value < *std::max_element(here - reach, here + reach))
      continue;
    peaks.push_back(lag);
    highest = std::max(highest, value);
  }
  if (peaks.empty()) return std::nullopt;
  auto period = static_cast<double>(*std::ranges::find_if(
      peaks, [&](size_t lag) { return correlation[lag] >= kNearlyHighest * highest; }));

  // Each further multiple pins the period down more finely.
  for (size_t multiple = 1;; multiple *= 2) {
    const double guess = period * static_cast<double>(multiple);
    if (guess + period / 4 + 3 >= static_cast<double>(correlation.size())) break;
    period = PeakNear(correlation, guess, period) / static_cast<double>(multiple);
  }
  if (!KeepsTime(correlation, period)) return std::nullopt;
  return period;
}

std::optional<PeriodFinder::Look> PeriodFinder::Add(float value) {
  sum_ += value;
  if (++gathered_ < rows_per_value_) return std::nullopt;
  series_.push_back(sum_ / static_cast<float>(gathered_));
  sum_ = 0;
  gathered_ = 0;
  if (series_.size() < next_look_) return std::nullopt;

  std::optional<double> period = FindPeriod(series_);
  if (period) *period *= static_cast<double>(rows_per_value_);
  if (series_.size() == kMostValues && rows_per_value_ == kMostRowsPerValue) {
    *this = {};
  } else if (series_.size() == kMostValues) {
    for (size_t i = 0; i < kMostValues / 2; ++i)
      series_[i] = (series_[2 * i] + series_[2 * i + 1]) / 2;
    series_.resize(kMostValues / 2);
    rows_per_value_ *= 2;
  }
  next_look_ = std::clamp<uint64_t>(series_.size() * 3 / 2, PeriodFinder().next_look_, kMostValues);
  return Look{period};
}

void PeriodFinder::Persist(Archive& archive) {
  archive.Version("period finder", 1);
  archive("rows_per_value", rows_per_value_)("gathered", gathered_)("sum", sum_)("next_look",
                                                                                 next_look_);
  archive.Resized("series", series_);
}

}  // namespace lockstep
