// What every Highway kernel starts with. Include it after <hwy/foreach_target.h>, which compiles
// it once for each target.
#if defined(LOCKSTEP_SIMD_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef LOCKSTEP_SIMD_INL_H_
#undef LOCKSTEP_SIMD_INL_H_
#else
#define LOCKSTEP_SIMD_INL_H_
#endif

#include <hwy/highway.h>

#include "service/stats/lanes.h"

HWY_BEFORE_NAMESPACE();
namespace lockstep::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using FloatTag = hn::CappedTag<float, kLanes>;
using Vec = hn::Vec<FloatTag>;
using Mask = hn::Mask<FloatTag>;
inline constexpr FloatTag kFloat;
inline constexpr size_t kStep = hn::MaxLanes(kFloat);

HWY_INLINE Vec All(float value) { return hn::Set(kFloat, value); }
HWY_INLINE Vec Get(const float* from) { return hn::LoadU(kFloat, from); }
HWY_INLINE void Put(Vec value, float* to) { hn::StoreU(value, kFloat, to); }
HWY_INLINE void AddTo(Vec value, float* to) { Put(Get(to) + value, to); }

HWY_INLINE Mask Present(Vec value) { return hn::Eq(value, value); }
HWY_INLINE Vec Where(Mask mask, Vec value) { return hn::IfThenElseZero(mask, value); }
HWY_INLINE Vec Clip(Vec value, Vec limit) { return hn::Min(hn::Max(value, hn::Neg(limit)), limit); }

// Within 0.04%, which no estimate here can tell from exact.
#if HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_EMU128 || HWY_TARGET == HWY_NEON
HWY_INLINE Vec Inverse(Vec value) { return All(1) / value; }
HWY_INLINE Vec InverseRoot(Vec value) { return All(1) / hn::Sqrt(value); }
#else
HWY_INLINE Vec Inverse(Vec value) { return hn::ApproximateReciprocal(value); }
HWY_INLINE Vec InverseRoot(Vec value) { return hn::ApproximateReciprocalSqrt(value); }
#endif

HWY_INLINE float Total(Vec value) { return hn::GetLane(hn::SumOfLanes(kFloat, value)); }
HWY_INLINE float Highest(Vec value) { return hn::GetLane(hn::MaxOfLanes(kFloat, value)); }

}  // namespace lockstep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
