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

HWY_INLINE hn::Mask<DoubleTag> Is(Doubles kind, v1::Transform transform) {
  return kind == hn::Set(kDouble, transform);
}

HWY_INLINE Doubles Step(Doubles kind, Doubles now, Doubles before, Doubles elapsed) {
  Doubles step = now - before;
  if (!hn::AllFalse(kDouble, Is(kind, v1::TRANSFORM_LOG_RETURN))) {
    // Highway's Log does not pass NaN on.
    const Doubles smallest = hn::Set(kDouble, 1 / kLargestValue);
    const auto priced = hn::And(now > smallest, before > smallest);
    const Doubles change = hn::Log(kDouble, hn::IfThenElse(priced, now / before, smallest));
    step = hn::IfThenElse(Is(kind, v1::TRANSFORM_LOG_RETURN), MissingUnless(priced, change), step);
  }
  // A counter grows with the time, and a random walk with its root.
  step = hn::IfThenElse(Is(kind, v1::TRANSFORM_COUNTER),
                        MissingUnless(now >= before, step / elapsed), step / hn::Sqrt(elapsed));
  return hn::IfThenElse(Is(kind, v1::TRANSFORM_NONE), now, step);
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

size_t DropFaults(size_t size, double* values) {
  size_t unusable = 0;
  for (size_t i = 0; i < size; i += hn::Lanes(kDouble)) {
    const Doubles value = hn::LoadU(kDouble, values + i);
    const auto fault = hn::Abs(value) > hn::Set(kDouble, kLargestValue);
    if (HWY_LIKELY(hn::AllFalse(kDouble, fault))) continue;
    unusable += hn::CountTrue(kDouble, fault);
    hn::StoreU(MissingUnless(hn::Not(fault), value), kDouble, values + i);
  }
  return unusable;
}

void TakeSteps(std::span<const double> kinds, double row, double seconds, double* values,
               double* previous, double* clocks) {
  for (size_t i = 0; i < kinds.size(); i += hn::Lanes(kDouble)) {
    const Doubles kind = hn::LoadU(kDouble, &kinds[i]);
    const Doubles value = hn::LoadU(kDouble, values + i);
    const Doubles before = hn::LoadU(kDouble, previous + i);
    const Doubles then = hn::LoadU(kDouble, clocks + i);
    const Doubles now = hn::IfThenElse(Is(kind, v1::TRANSFORM_COUNTER), hn::Set(kDouble, seconds),
                                       hn::Set(kDouble, row));
    hn::StoreU(Step(kind, value, before, now - then), kDouble, values + i);
    hn::StoreU(hn::IfThenElse(hn::IsNaN(value), before, value), kDouble, previous + i);
    hn::StoreU(hn::IfThenElse(hn::IsNaN(value), then, now), kDouble, clocks + i);
  }
}

size_t Narrow(const double* values, const double* origins, const double* gains, size_t size,
              float* scaled) {
  const hn::Rebind<float, DoubleTag> floats;
  size_t unusable = 0;
  for (size_t i = 0; i < size; i += hn::Lanes(kDouble)) {
    const Doubles given = hn::LoadU(kDouble, values + i);
    Doubles value = (given - hn::LoadU(kDouble, origins + i)) * hn::LoadU(kDouble, gains + i);
    const Doubles limit = hn::Set(kDouble, kLargestScaledValue);
    if (const auto beyond = hn::Abs(value) > limit; HWY_UNLIKELY(!hn::AllFalse(kDouble, beyond))) {
      const auto fault = hn::And(beyond, hn::Abs(given) > hn::Set(kDouble, kLargestLikelyValue));
      unusable += hn::CountTrue(kDouble, fault);
      value = MissingUnless(hn::Not(fault),
                            hn::IfThenElse(beyond, hn::CopySignToAbs(limit, value), value));
    }
    hn::StoreU(hn::DemoteTo(floats, value), floats, scaled + i);
  }
  return unusable;
}

}  // namespace lockstep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lockstep {

HWY_EXPORT(Widen);
HWY_EXPORT(DropFaults);
HWY_EXPORT(TakeSteps);
HWY_EXPORT(Narrow);

void Widen(std::span<const float> values, double* row) { HWY_DYNAMIC_DISPATCH(Widen)(values, row); }

Transforms::Transforms(std::span<const v1::Transform> transforms)
    : kinds_(transforms.begin(), transforms.end()),
      previous_(Padded(transforms.size()), kMissing),
      previous_clocks_(previous_.size()),
      has_steps_(
          std::ranges::any_of(transforms, [](auto kind) { return kind != v1::TRANSFORM_NONE; })) {
  kinds_.resize(previous_.size(), v1::TRANSFORM_NONE);
}

size_t Transforms::Apply(double* values, std::optional<Time> time) {
  const size_t unusable = HWY_DYNAMIC_DISPATCH(DropFaults)(kinds_.size(), values);
  if (rows_ == 0 || (time && *time < first_time_)) first_time_ = time.value_or(Time());
  const auto row = static_cast<double>(rows_++);
  if (has_steps_) {
    const double seconds = time ? Between(first_time_, *time).count() : row;
    HWY_DYNAMIC_DISPATCH(TakeSteps)
    (kinds_, row, seconds, values, previous_.data(), previous_clocks_.data());
  }
  return unusable;
}

void Transforms::Persist(Archive& archive) {
  archive.Version("transforms", 1);
  archive("rows", rows_)("first_time", first_time_);
  archive.PerChannel("previous", previous_);
  archive.PerChannel("previous_clocks", previous_clocks_);
}

size_t Narrow(const double* values, const double* origins, const double* gains, size_t size,
              float* scaled) {
  return HWY_DYNAMIC_DISPATCH(Narrow)(values, origins, gains, size, scaled);
}

}  // namespace lockstep
#endif
