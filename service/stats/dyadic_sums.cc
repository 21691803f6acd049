#include "service/stats/dyadic_sums.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "service/stats/dyadic_sums.cc"
#include <hwy/foreach_target.h>

#include "service/stats/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace lockstep::HWY_NAMESPACE {

HWY_INLINE void SumPairs(const float* blocks, size_t pairs, float* sums) {
  for (size_t i = 0; i < pairs; i += kStep) {
    Vec left;
    Vec right;
    hn::LoadInterleaved2(kFloat, blocks + 2 * i, left, right);
    Put(left + right, sums + i);
  }
}

template <size_t kWidth>
HWY_INLINE void SumRuns(const float* blocks, size_t count, float* sums) {
  for (size_t i = 0; i < count; i += kStep) {
    Vec sum = Get(blocks + i);
#pragma GCC unroll 8
    for (size_t j = 1; j < kWidth; ++j) sum += Get(blocks + i + j);
    Put(sum, sums + i);
  }
}

HWY_INLINE float SumInterval(const float* values, Interval interval) {
  Vec sum = All(0);
  size_t i = interval.begin;
  for (; i + kStep <= interval.end; i += kStep) sum += Get(values + i);
  return Total(sum + Where(hn::FirstN(kFloat, interval.end - i), Get(values + i)));
}

void SumDyadic(const DyadicSums& layout, size_t size, const float* values, Floats* levels,
               float* sums) {
  const float* blocks = values;
  uint32_t level = 0;
  for (const DyadicSums::Scale& scale : layout.scales()) {
    for (; level < scale.level; ++level) {
      size = (size + 1) / 2;
      SumPairs(blocks, size, levels[level].data());
      blocks = levels[level].data();
    }
    // What spills past a scale's last sum is overwritten by the next scale.
    float* out = sums + scale.first;
    if (scale.blocks == 2) SumRuns<2>(blocks, scale.count, out);
    if (scale.blocks == 3) SumRuns<3>(blocks, scale.count, out);
    if (scale.blocks == 4) SumRuns<4>(blocks, scale.count, out);
    if (scale.blocks == 6) SumRuns<6>(blocks, scale.count, out);
  }
  sums += layout.intervals().size() - layout.extra().size();
  for (const Interval interval : layout.extra()) *sums++ = SumInterval(values, interval);
  Put(All(0), sums);
}

}  // namespace lockstep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lockstep {
namespace {

// Kernels read whole vectors, and pairs of them, past the last value.
constexpr size_t kOverrun = 2 * kLanes;

// Short intervals are many and so cost the most; they get the fewest shifts.
std::vector<uint32_t> BlocksPerInterval(uint32_t level) {
  if (level == 0) return {2};
  if (level == 1) return {2, 4};
  if (level == 2) return {3, 4, 6};
  return {4, 6};
}

}  // namespace

HWY_EXPORT(SumDyadic);

DyadicSums::DyadicSums(size_t size, size_t longest, std::span<const Interval> extra) : size_(size) {
  longest = std::min(longest, size);
  for (uint32_t level = 0; (2U << level) <= longest; ++level) {
    const uint32_t level_size = (size + (1U << level) - 1) >> level;
    if (level > 0) levels_.emplace_back(Padded(level_size) + kOverrun);
    for (const uint32_t blocks : BlocksPerInterval(level)) {
      if ((blocks << level) > longest) continue;
      const uint32_t count = level_size - blocks + 1;
      scales_.push_back({level, blocks, static_cast<uint32_t>(intervals_.size()), count});
      for (uint32_t i = 0; i < count; ++i) {
        intervals_.push_back({i << level, std::min<uint32_t>((i + blocks) << level, size)});
      }
    }
  }
  first_extra_ = intervals_.size();
  intervals_.insert(intervals_.end(), extra.begin(), extra.end());
}

Floats DyadicSums::MakeValues() const { return Floats(Padded(size_) + kOverrun); }
Floats DyadicSums::MakeSums() const { return Floats(Padded(intervals_.size()) + kLanes); }

void DyadicSums::Sum(const Floats& values, Floats& sums) {
  HWY_DYNAMIC_DISPATCH(SumDyadic)(*this, size_, values.data(), levels_.data(), sums.data());
}

}  // namespace lockstep
#endif
