#include "service/detect/usual_variance.h"

#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "service/detect/usual_variance.cc"
#include <hwy/foreach_target.h>

#include "service/stats/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace lockstep::HWY_NAMESPACE {

void LearnVariances(const float* scores, size_t size, float rate, float independent, float* shown,
                    float* precisions) {
  // The floor allows for the error in the baseline's own mean.
  const float floor = 1 + 1 / independent;
  const float error = std::sqrt(2 / independent);
  for (size_t i = 0; i < size; i += kStep) {
    const Vec score = Get(scores + i);
    Vec variance = Get(shown + i);
    const Vec square =
        hn::Min(score * score, All(kLargestLearnedSquare) * hn::Max(variance, All(1)));
    variance += Where(Present(score), All(rate) * (square - variance));
    Put(variance, shown + i);
    const Vec excess = hn::Max(variance - All(floor + error), All(0));
    Put(Inverse(hn::MulAdd(excess, All(1 + 2 * error), All(floor))), precisions + i);
  }
}

}  // namespace lockstep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lockstep {

HWY_EXPORT(LearnVariances);

void UsualVariance::Learn(const float* scores, float rate, float independent) {
  HWY_DYNAMIC_DISPATCH(LearnVariances)
  (scores, shown_.size(), rate, independent, shown_.data(), precisions_.data());
}

}  // namespace lockstep
#endif
