#include "service/detect/matrix_kernel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "service/detect/matrix_kernel.cc"
#include <hwy/foreach_target.h>

#include "service/stats/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace lockstep::HWY_NAMESPACE {

void MultiplyRows(const FourRows& left, std::span<float* const> right, size_t size,
                  const FourRows& products) {
  for (size_t first = 0; first < right.size(); first += kFour) {
    Vec sums[kFour * kFour];
    for (Vec& sum : sums) sum = All(0);
    for (size_t at = 0; at < size; at += kStep) {
#pragma GCC unroll 16
      for (size_t k = 0; k < kFour * kFour; ++k) {
        sums[k] =
            hn::MulAdd(Get(left[k / kFour] + at), Get(right[first + k % kFour] + at), sums[k]);
      }
    }
#pragma GCC unroll 16
    for (size_t k = 0; k < kFour * kFour; ++k)
      products[k / kFour][first + k % kFour] = Total(sums[k]);
  }
}

// Several vectors at a time give the processor enough sums to work on side by side.
template <size_t kVectors>
HWY_INLINE void CombineAt(const FourRows& weights, std::span<float* const> rows, size_t at,
                          float scale, float keep, const FourRows& sums) {
  Vec totals[kFour * kVectors];
  for (Vec& total : totals) total = All(0);
  for (size_t j = 0; j < rows.size(); ++j) {
#pragma GCC unroll 16
    for (size_t k = 0; k < kFour * kVectors; ++k) {
      totals[k] =
          hn::MulAdd(All(weights[k % kFour][j]), Get(rows[j] + at + k / kFour * kStep), totals[k]);
    }
  }
#pragma GCC unroll 16
  for (size_t k = 0; k < kFour * kVectors; ++k) {
    float* sum = sums[k % kFour] + at + k / kFour * kStep;
    Put(hn::MulAdd(All(scale), totals[k], All(keep) * Get(sum)), sum);
  }
}

void CombineRows(const FourRows& weights, std::span<float* const> rows, size_t size, float scale,
                 float keep, const FourRows& sums) {
  size_t at = 0;
  for (; at + 2 * kStep <= size; at += 2 * kStep)
    CombineAt<2>(weights, rows, at, scale, keep, sums);
  if (at < size) CombineAt<1>(weights, rows, at, scale, keep, sums);
}

float Sum(const float* values, size_t size) {
  Vec sum = All(0);
  for (size_t i = 0; i < size; i += kStep) sum += Get(values + i);
  return Total(sum);
}

float SumOfSquares(const float* values, size_t size) {
  Vec sum = All(0);
  for (size_t i = 0; i < size; i += kStep) sum = hn::MulAdd(Get(values + i), Get(values + i), sum);
  return Total(sum);
}

void Shrink(float* values, size_t size, float low, float high) {
  for (size_t i = 0; i < size; i += kStep)
    Put(Get(values + i) - hn::Clamp(Get(values + i), All(low), All(high)), values + i);
}

void PushSigns(const float* values, size_t size, uint32_t* words) {
  const hn::RebindToUnsigned<FloatTag> tag;
  for (size_t i = 0; i < size; i += kStep) {
    const auto sign = hn::ShiftRight<31>(hn::BitCast(tag, Get(values + i)));
    hn::StoreU(hn::Or(hn::ShiftLeft<1>(hn::LoadU(tag, words + i)), sign), tag, words + i);
  }
}

}  // namespace lockstep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lockstep {

HWY_EXPORT(MultiplyRows);
HWY_EXPORT(CombineRows);
HWY_EXPORT(Sum);
HWY_EXPORT(SumOfSquares);
HWY_EXPORT(Shrink);
HWY_EXPORT(PushSigns);

void MultiplyRows(const FourRows& left, std::span<float* const> right, size_t size,
                  const FourRows& products) {
  HWY_DYNAMIC_DISPATCH(MultiplyRows)(left, right, size, products);
}

void CombineRows(const FourRows& weights, std::span<float* const> rows, size_t size, float scale,
                 float keep, const FourRows& sums) {
  HWY_DYNAMIC_DISPATCH(CombineRows)(weights, rows, size, scale, keep, sums);
}

float Sum(const float* values, size_t size) { return HWY_DYNAMIC_DISPATCH(Sum)(values, size); }

float SumOfSquares(const float* values, size_t size) {
  return HWY_DYNAMIC_DISPATCH(SumOfSquares)(values, size);
}

void Shrink(float* values, size_t size, float low, float high) {
  HWY_DYNAMIC_DISPATCH(Shrink)(values, size, low, high);
}

void PushSigns(const float* values, size_t size, uint32_t* words) {
  HWY_DYNAMIC_DISPATCH(PushSigns)(values, size, words);
}

}  // namespace lockstep
#endif
