// What every Highway kernel starts with. Include it after <hwy/foreach_target.h>, which compiles
// it once for each target.
#if defined(LOCKSTEP_SIMD_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef LOCKSTEP_SIMD_INL_H_
#undef LOCKSTEP_SIMD_INL_H_
#else
#define LOCKSTEP_SIMD_INL_H_
#endif

#include <hwy/highway.h>

#include "service/base/lanes.h"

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
HWY_INLINE Vec GetAsFloats(const int16_t* from) {
  const auto narrow = hn::LoadU(hn::Rebind<int16_t, FloatTag>(), from);
  return hn::ConvertTo(kFloat, hn::PromoteTo(hn::RebindToSigned<FloatTag>(), narrow));
}
HWY_INLINE void Put(Vec value, float* to) { hn::StoreU(value, kFloat, to); }
HWY_INLINE void AddTo(Vec value, float* to) { Put(Get(to) + value, to); }

HWY_INLINE Mask Present(Vec value) { return hn::Eq(value, value); }
HWY_INLINE Vec Where(Mask mask, Vec value) { return hn::IfThenElseZero(mask, value); }
HWY_INLINE Vec Clip(Vec value, Vec limit) { return hn::Min(hn::Max(value, hn::Neg(limit)), limit); }

// The first lane's is the lowest.
HWY_INLINE uint32_t BitsOf(Mask mask) {
  uint8_t bytes[8] = {};
  hn::StoreMaskBits(kFloat, mask, bytes);
  return bytes[0] | static_cast<uint32_t>(bytes[1]) << 8;
}

// Within 0.04%, which no estimate here can tell from exact.
#if HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_EMU128 || HWY_TARGET == HWY_NEON
HWY_INLINE Vec Inverse(Vec value) { return All(1) / value; }
HWY_INLINE Vec InverseRoot(Vec value) { return All(1) / hn::Sqrt(value); }
#else
HWY_INLINE Vec Inverse(Vec value) { return hn::ApproximateReciprocal(value); }
HWY_INLINE Vec InverseRoot(Vec value) { return hn::ApproximateReciprocalSqrt(value); }
#endif

HWY_INLINE float Total(Vec value) { return hn::GetLane(hn::SumOfLanes(kFloat, value)); }
// Writes the totals of four vectors, for little more than the cost of one.
#if HWY_TARGET == HWY_SCALAR
HWY_INLINE void PutTotals(Vec a, Vec b, Vec c, Vec d, float* totals) {
  for (const Vec one : {a, b, c, d}) Put(one, totals++);
}
#else
template <typename Tag>
HWY_INLINE void PutFoldedToFour(Tag tag, hn::Vec<Tag> value, float* to) {
  if constexpr (hn::MaxLanes(Tag()) == 4) {
    hn::StoreU(value, tag, to);
  } else {
    const hn::Half<Tag> half;
    PutFoldedToFour(half, hn::LowerHalf(half, value) + hn::UpperHalf(half, value), to);
  }
}

HWY_INLINE void PutTotals(Vec a, Vec b, Vec c, Vec d, float* totals) {
  const auto paired = [](Vec one, Vec other) HWY_ATTR {
    return hn::InterleaveLower(kFloat, one, other) + hn::InterleaveUpper(kFloat, one, other);
  };
  PutFoldedToFour(kFloat, paired(paired(a, c), paired(b, d)), totals);
}
#endif

HWY_INLINE float Highest(Vec value) { return hn::GetLane(hn::MaxOfLanes(kFloat, value)); }

}  // namespace lockstep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
