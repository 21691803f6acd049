#include "service/stats/histogram.h"

#include <algorithm>
#include <cmath>

#include "service/stats/row_kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "service/stats/histogram.cc"
#include <hwy/foreach_target.h>

#include "service/stats/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace lockstep::HWY_NAMESPACE {

// Abramowitz and Stegun 26.2.19, which is within 1.5e-7 and needs no exponential.
HWY_INLINE Vec NormalCdf(Vec z) {
  const Vec x = hn::Min(hn::Abs(z), All(8));
  // In pairs of terms, which the processor can work on side by side.
  const Vec square = x * x;
  const Vec low = hn::MulAdd(x, All(4.9867347e-2F), All(1));
  const Vec middle = hn::MulAdd(x, All(3.2776263e-3F), All(2.11410061e-2F));
  const Vec high =
      hn::MulAdd(square, All(5.383e-6F), hn::MulAdd(x, All(4.88906e-5F), All(3.80036e-5F)));
  Vec power = hn::MulAdd(square * square, high, hn::MulAdd(square, middle, low));
  power *= power;
  power *= power;
  power *= power;
  const Vec tail = All(0.5F) / (power * power);
  return hn::IfThenElse(z < All(0), tail, All(1) - tail);
}

size_t FindBins(const float* row, size_t size, uint32_t bins, int32_t* indices) {
  const hn::RebindToSigned<FloatTag> ints;
  const Vec count = All(static_cast<float>(bins));
  size_t present = 0;
  for (size_t i = 0; i < size; i += kStep) {
    const Vec z = Get(row + i);
    const Vec bin = hn::Min(NormalCdf(z) * count, count - All(1));
    hn::StoreU(hn::ConvertTo(ints, hn::IfThenElse(Present(z), bin, count)), ints, indices + i);
    present += hn::CountTrue(kFloat, Present(z));
  }
  return present;
}

}  // namespace lockstep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lockstep {
namespace {

constexpr uint32_t kLongestRun = 16;

// exp(-evidence) overstates a Poisson tail by at least this factor wherever the tail is small.
constexpr double kChernoffSlack = 4;

}  // namespace

HWY_EXPORT(FindBins);

size_t FindBins(const float* row, size_t size, uint32_t bins, int32_t* indices) {
  return HWY_DYNAMIC_DISPATCH(FindBins)(row, size, bins, indices);
}

double ExcessCountEvidence(double count, double expected) {
  return count > expected ? count * std::log(count / expected) - count + expected : 0;
}

FullestBins::FullestBins(uint32_t bins)
    : bins_(bins), runs_(bins, std::min(bins / 16, kLongestRun)), run_counts_(runs_.MakeSums()) {
  const auto scales = static_cast<double>(runs_.scales().size());
  for (const DyadicSums::Scale& scale : runs_.scales()) {
    log_tries_.push_back(std::log(scale.count * scales / kChernoffSlack));
  }
}

double FullestBins::Surprise(const Floats& counts, double total) {
  runs_.Sum(counts, run_counts_);
  double most = 0;
  for (size_t i = 0; i < log_tries_.size(); ++i) {
    const DyadicSums::Scale& scale = runs_.scales()[i];
    const double count = MaxOf(&run_counts_[scale.first], scale.count);
    const double expected = total * (scale.blocks << scale.level) / bins_;
    const double surprise = ExcessCountEvidence(count, expected) - log_tries_[i];
    if (surprise > most) {
      most = surprise;
      fullest_scale_ = i;
    }
  }
  return most;
}

Interval FullestBins::Fullest() const {
  const DyadicSums::Scale& scale = runs_.scales()[fullest_scale_];
  const auto first = run_counts_.begin() + scale.first;
  return runs_.intervals()[std::max_element(first, first + scale.count) - run_counts_.begin()];
}

}  // namespace lockstep
#endif
