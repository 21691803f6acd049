#include "service/detect/scattered/search_starts.h"

#include <algorithm>
#include <cmath>
#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "service/detect/scattered/search_starts.cc"
#include <hwy/foreach_target.h>

#include "service/stats/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace lockstep::HWY_NAMESPACE {

// The steps damp the eigenvalues within this share of the noise's reach.
constexpr float kDampedShare = 0.98F;
// How much less each higher power of the Gram matrix counts in the start for one sign.
constexpr float kOneSignDecay = 0.6F;

// Each of kCount `results` becomes scale × the symmetric matrix × that one of `vectors` - itself.
template <size_t kCount>
HWY_INLINE void Multiply(const float* matrix, size_t size, const float* vectors, float scale,
                         float* results) {
  for (size_t at = 0; at < size; at += 2 * kStep) {
    Vec totals[2 * kCount];
    for (Vec& total : totals) total = All(0);
    for (size_t j = 0; j < size; ++j) {
#pragma GCC unroll 8
      for (size_t k = 0; k < 2 * kCount; ++k) {
        totals[k] = hn::MulAdd(All(vectors[k % kCount * size + j]),
                               Get(matrix + j * size + at + k / kCount * kStep), totals[k]);
      }
    }
#pragma GCC unroll 8
    for (size_t k = 0; k < 2 * kCount; ++k) {
      float* result = results + k % kCount * size + at + k / kCount * kStep;
      Put(hn::MulSub(All(scale), totals[k], Get(result)), result);
    }
  }
}

HWY_INLINE float Dot(const float* one, const float* other, size_t size) {
  Vec sum = All(0);
  for (size_t i = 0; i < size; i += kStep) sum = hn::MulAdd(Get(one + i), Get(other + i), sum);
  return Total(sum);
}

HWY_INLINE void Mix(float weight, const float* added, size_t size, float keep, float* to) {
  for (size_t i = 0; i < size; i += kStep)
    Put(hn::MulAdd(All(weight), Get(added + i), All(keep) * Get(to + i)), to + i);
}

// Chebyshev's recurrence, which parts close eigenvalues far sooner than plain powers do.
template <size_t kSize>
HWY_INLINE float FindStartsOf(const float* gram, float reach, const float* row_sums, size_t steps,
                              float* starts) {
  HWY_ALIGN float scratch[kFour * kSize];
  for (size_t i = 0; i < kFour * kSize; i += kStep) Put(All(0), scratch + i);
  float* latest = starts;
  float* before = scratch;
  float weight = 1;
  for (size_t step = 0; step < steps; ++step) weight *= kOneSignDecay;
  Mix(weight, row_sums, kSize, 0, latest + kOneSign * kSize);
  for (size_t step = 0; step < steps; ++step) {
    Multiply<kFour>(gram, kSize, latest, 2 / (kDampedShare * reach), before);
    std::swap(latest, before);
    weight /= kOneSignDecay;
    Mix(weight, row_sums, kSize, 1, latest + kOneSign * kSize);
  }
  for (size_t k = 0; k < kFour; ++k) {
    float* start = latest + k * kSize;
    for (size_t j = 0; k != kOneSign && j < k; ++j)
      Mix(-Dot(starts + j * kSize, start, kSize), starts + j * kSize, kSize, 1, start);
    const float length = std::sqrt(Dot(start, start, kSize));
    Mix(length > 0 ? 1 / length : 0, start, kSize, 0, starts + k * kSize);
  }
  for (size_t i = 0; i < kSize; i += kStep) Put(All(0), scratch + i);
  Multiply<1>(gram, kSize, starts, 1, scratch);
  return Dot(starts, scratch, kSize);
}

float FindStarts(const float* gram, float reach, std::span<const float> row_sums, size_t steps,
                 float* starts) {
  return row_sums.size() == kMostFixedRows
             ? FindStartsOf<kMostFixedRows>(gram, reach, row_sums.data(), steps, starts)
             : FindStartsOf<kMostFixedRows / 2>(gram, reach, row_sums.data(), steps, starts);
}

}  // namespace lockstep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lockstep {

HWY_EXPORT(FindStarts);

float FindStarts(const float* gram, float reach, std::span<const float> row_sums, size_t steps,
                 float* starts) {
  return HWY_DYNAMIC_DISPATCH(FindStarts)(gram, reach, row_sums, steps, starts);
}

}  // namespace lockstep
#endif
