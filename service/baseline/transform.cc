#include "service/baseline/transform.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "service/baseline/transform.cc"
#include <hwy/foreach_target.h>
// Highway's own headers follow foreach_target.h.
#include <hwy/cache_control.h>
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

HWY_INLINE Doubles Step(Doubles kind, Doubles now, Doubles before) {
  const auto is = [&](v1::Transform transform)
                      HWY_ATTR { return kind == hn::Set(kDouble, transform); };
  Doubles step = hn::IfThenElse(is(v1::TRANSFORM_NONE), now, now - before);
  step = MissingUnless(hn::Not(hn::And(is(v1::TRANSFORM_COUNTER), now < before)), step);
  if (hn::AllFalse(kDouble, is(v1::TRANSFORM_LOG_RETURN))) return step;
  // Highway's Log does not pass NaN on.
  const Doubles smallest = hn::Set(kDouble, 1 / kLargestValue);
  const auto priced = hn::And(now > smallest, before > smallest);
  const Doubles change = hn::Log(kDouble, hn::IfThenElse(priced, now / before, smallest));
  return hn::IfThenElse(is(v1::TRANSFORM_LOG_RETURN), MissingUnless(priced, change), step);
}

void Widen(std::span<const float> values, double* row) {
  const hn::Rebind<float, DoubleTag> floats;
  size_t i = 0;
  for (; i + hn::Lanes(kDouble) <= values.size(); i += hn::Lanes(kDouble)) {
    // Rows come from main memory, and the next one is usually right behind.
    hwy::Prefetch(values.data() + values.size() + i);
    hn::StoreU(hn::PromoteTo(kDouble, hn::LoadU(floats, &values[i])), kDouble, row + i);
  }
  std::copy(values.data() + i, values.data() + values.size(), row + i);
}

// Without `previous`, no channel has a transform.
size_t ApplyTransforms(const double* kinds, size_t size, double* values, double* previous) {
  size_t unusable = 0;
  for (size_t i = 0; i < size; i += hn::Lanes(kDouble)) {
    Doubles value = WithinLimit(hn::LoadU(kDouble, values + i), kLargestValue, unusable);
    if (previous != nullptr) {
      const Doubles before = hn::LoadU(kDouble, previous + i);
      hn::StoreU(value, kDouble, previous + i);
      value = Step(hn::LoadU(kDouble, kinds + i), value, before);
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

HWY_EXPORT(Widen);
HWY_EXPORT(ApplyTransforms);
HWY_EXPORT(Narrow);

void Widen(std::span<const float> values, double* row) { HWY_DYNAMIC_DISPATCH(Widen)(values, row); }

Transforms::Transforms(std::span<const v1::Transform> transforms)
    : kinds_(transforms.begin(), transforms.end()),
      previous_(Padded(transforms.size()), kMissing),
      has_steps_(
          std::ranges::any_of(transforms, [](auto kind) { return kind != v1::TRANSFORM_NONE; })) {
  kinds_.resize(previous_.size(), v1::TRANSFORM_NONE);
}

size_t Transforms::Apply(double* values) {
  return HWY_DYNAMIC_DISPATCH(ApplyTransforms)(kinds_.data(), kinds_.size(), values,
                                               has_steps_ ? previous_.data() : nullptr);
}

void Transforms::Interrupt(bool counters_only) {
  for (size_t i = 0; i < kinds_.size(); ++i) {
    if (!counters_only || kinds_[i] == static_cast<double>(v1::TRANSFORM_COUNTER))
      previous_[i] = kMissing;
  }
}

void Transforms::Persist(Archive& archive) {
  archive.Version("transforms", 1);
  archive.PerChannel(previous_);
}

size_t Narrow(const double* values, const double* origins, const double* gains, size_t size,
              float* scaled) {
  return HWY_DYNAMIC_DISPATCH(Narrow)(values, origins, gains, size, scaled);
}

}  // namespace lockstep
#endif
