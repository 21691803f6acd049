#include "service/baseline/transform.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "service/baseline/transform.cc"
#include <hwy/foreach_target.h>
// Highway's own headers follow foreach_target.h.
#include <hwy/contrib/math/math-inl.h>

#include "service/stats/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace lockstep::HWY_NAMESPACE {

using DoubleTag = hn::CappedTag<double, kLanes>;
using Doubles = hn::Vec<DoubleTag>;
constexpr DoubleTag kDouble;

HWY_INLINE Doubles MissingUnless(hn::Mask<DoubleTag> keep, Doubles value) {
  return hn::IfThenElse(keep, value, hn::NaN(kDouble));
}

HWY_INLINE Doubles WithinLimit(Doubles value, double limit, size_t& beyond) {
  const auto too_large = hn::Abs(value) > hn::Set(kDouble, limit);
  beyond += hn::CountTrue(kDouble, too_large);
  return MissingUnless(hn::Not(too_large), value);
}

HWY_INLINE Doubles Step(v1::Transform transform, Doubles now, Doubles before) {
  if (transform == v1::TRANSFORM_DIFF) return now - before;
  if (transform == v1::TRANSFORM_COUNTER) return MissingUnless(now >= before, now - before);
  // Highway's Log does not pass NaN on.
  const Doubles smallest = hn::Set(kDouble, 1 / kLargestValue);
  const auto priced = hn::And(now > smallest, before > smallest);
  return MissingUnless(priced, hn::Log(kDouble, hn::IfThenElse(priced, now / before, smallest)));
}

size_t ApplyTransform(v1::Transform transform, size_t size, double* values, double* previous) {
  size_t unusable = 0;
  for (size_t i = 0; i < size; i += hn::Lanes(kDouble)) {
    Doubles value = WithinLimit(hn::LoadU(kDouble, values + i), kLargestValue, unusable);
    if (transform != v1::TRANSFORM_NONE) {
      const Doubles before = hn::LoadU(kDouble, previous + i);
      hn::StoreU(value, kDouble, previous + i);
      value = Step(transform, value, before);
    }
    hn::StoreU(value, kDouble, values + i);
  }
  return unusable;
}

size_t Narrow(const double* values, const double* origins, const double* gains, size_t size,
              float* scaled) {
  const hn::Rebind<float, DoubleTag> floats;
  size_t unusable = 0;
  for (size_t i = 0; i < size; i += hn::Lanes(kDouble)) {
    const Doubles offset = hn::LoadU(kDouble, values + i) - hn::LoadU(kDouble, origins + i);
    const Doubles value =
        WithinLimit(offset * hn::LoadU(kDouble, gains + i), kLargestScaledValue, unusable);
    hn::StoreU(hn::DemoteTo(floats, value), floats, scaled + i);
  }
  return unusable;
}

}  // namespace lockstep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lockstep {

HWY_EXPORT(ApplyTransform);
HWY_EXPORT(Narrow);

size_t ApplyTransform(v1::Transform transform, size_t size, double* values, double* previous) {
  return HWY_DYNAMIC_DISPATCH(ApplyTransform)(transform, size, values, previous);
}

size_t Narrow(const double* values, const double* origins, const double* gains, size_t size,
              float* scaled) {
  return HWY_DYNAMIC_DISPATCH(Narrow)(values, origins, gains, size, scaled);
}

}  // namespace lockstep
#endif
