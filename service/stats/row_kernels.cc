#include "service/stats/row_kernels.h"

#include <algorithm>
#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "service/stats/row_kernels.cc"
#include <hwy/foreach_target.h>

#include "service/stats/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace lockstep::HWY_NAMESPACE {

void SplitMissing(const float* row, size_t size, float limit, float* values, float* present) {
  for (size_t i = 0; i < size; i += kStep) {
    const Vec value = Get(row + i);
    const Mask there = Present(value);
    Put(Where(there, Clip(value, All(limit))), values + i);
    Put(Where(there, All(1)), present + i);
  }
}

void Add(const float* left, const float* right, size_t size, float* sums) {
  for (size_t i = 0; i < size; i += kStep) Put(Get(left + i) + Get(right + i), sums + i);
}

void AddPresent(const float* row, size_t size, float* sums, float* counts) {
  for (size_t i = 0; i < size; i += kStep) {
    const Vec value = Get(row + i);
    AddTo(Where(Present(value), value), sums + i);
    AddTo(Where(Present(value), All(1)), counts + i);
  }
}

void TakeStandardSums(float* sums, float* counts, size_t size, float* row) {
  for (size_t i = 0; i < size; i += kStep) {
    const Vec count = Get(counts + i);
    Put(hn::IfThenElse(count > All(0), Get(sums + i) * InverseRoot(count), All(kMissing)), row + i);
    Put(All(0), sums + i);
    Put(All(0), counts + i);
  }
}

void StandardiseSums(const float* sums, const float* weights, size_t size, float least,
                     float* scores) {
  for (size_t i = 0; i < size; i += kStep) {
    const Vec score = hn::Max(Get(sums + i) / hn::Sqrt(Get(weights + i)), All(least));
    Put(Where(Get(weights + i) >= All(kLeastWeight), score), scores + i);
  }
}

void AddWeighted(const float* row, size_t size, float weight, float* sums, float* squares) {
  for (size_t i = 0; i < size; i += kStep) {
    const Vec value = Get(row + i);
    AddTo(Where(Present(value), value * All(weight)), sums + i);
    AddTo(Where(Present(value), All(weight * weight)), squares + i);
  }
}

void SmoothAndPeak(const float* row, size_t size, float* smoothed, float* peaks) {
  for (size_t i = 0; i < size; i += kStep) {
    const Vec value = Get(row + i);
    const Vec next = Get(smoothed + i) * All(0.8F) + Where(Present(value), value * All(0.6F));
    const Vec peak = Get(peaks + i);
    Put(next, smoothed + i);
    Put(hn::IfThenElse(hn::AndNot(hn::Abs(next) < hn::Abs(peak), Present(value)), next, peak),
        peaks + i);
  }
}

void Square(float* values, size_t size) {
  for (size_t i = 0; i < size; i += kStep) Put(Get(values + i) * Get(values + i), values + i);
}

float SumPresent(const float* row, size_t size) {
  Vec sum = All(0);
  for (size_t i = 0; i < size; i += kStep) sum += Where(Present(Get(row + i)), Get(row + i));
  return Total(sum);
}

float MaxOf(const float* values, size_t count) {
  Vec most = All(0);
  size_t i = 0;
  for (; i + kStep <= count; i += kStep) most = hn::Max(most, Get(values + i));
  return Highest(hn::Max(most, Where(hn::FirstN(kFloat, count - i), Get(values + i))));
}

template <typename T>
HWY_INLINE size_t CountNans(std::span<const T> values) {
  const hn::ScalableTag<T> tag;
  size_t count = 0;
  size_t i = 0;
  for (; i + hn::Lanes(tag) <= values.size(); i += hn::Lanes(tag))
    count += hn::CountTrue(tag, hn::IsNaN(hn::LoadU(tag, &values[i])));
  for (const T value : values.subspan(i)) count += std::isnan(value) ? 1 : 0;
  return count;
}

void FindMissing(std::span<const double> values, std::vector<uint32_t>& places) {
  const hn::CappedTag<double, kLanes> tag;
  for (size_t first = 0; first < values.size(); first += kLanes) {
    const size_t end = std::min(first + kLanes, values.size());
    if (end == first + kLanes) {
      auto missing = hn::FirstN(tag, 0);
      for (size_t i = first; i < first + kLanes; i += hn::MaxLanes(tag))
        missing = hn::Or(missing, hn::IsNaN(hn::LoadU(tag, &values[i])));
      if (hn::AllFalse(tag, missing)) continue;
    }
    for (size_t i = first; i < end; ++i) {
      if (std::isnan(values[i])) places.push_back(i);
    }
  }
}

size_t CountMissingFloats(std::span<const float> values) { return CountNans(values); }
size_t CountMissingDoubles(std::span<const double> values) { return CountNans(values); }

}  // namespace lockstep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lockstep {

HWY_EXPORT(SplitMissing);
HWY_EXPORT(Add);
HWY_EXPORT(AddPresent);
HWY_EXPORT(TakeStandardSums);
HWY_EXPORT(StandardiseSums);
HWY_EXPORT(AddWeighted);
HWY_EXPORT(SmoothAndPeak);
HWY_EXPORT(Square);
HWY_EXPORT(SumPresent);
HWY_EXPORT(MaxOf);
HWY_EXPORT(CountMissingFloats);
HWY_EXPORT(CountMissingDoubles);
HWY_EXPORT(FindMissing);

void FindMissing(std::span<const double> values, std::vector<uint32_t>& places) {
  HWY_DYNAMIC_DISPATCH(FindMissing)(values, places);
}

size_t CountMissing(std::span<const float> values) {
  return HWY_DYNAMIC_DISPATCH(CountMissingFloats)(values);
}
size_t CountMissing(std::span<const double> values) {
  return HWY_DYNAMIC_DISPATCH(CountMissingDoubles)(values);
}

void SplitMissing(const float* row, size_t size, float limit, float* values, float* present) {
  HWY_DYNAMIC_DISPATCH(SplitMissing)(row, size, limit, values, present);
}

void Add(const float* left, const float* right, size_t size, float* sums) {
  HWY_DYNAMIC_DISPATCH(Add)(left, right, size, sums);
}

void AddPresent(const float* row, size_t size, float* sums, float* counts) {
  HWY_DYNAMIC_DISPATCH(AddPresent)(row, size, sums, counts);
}

void TakeStandardSums(float* sums, float* counts, size_t size, float* row) {
  HWY_DYNAMIC_DISPATCH(TakeStandardSums)(sums, counts, size, row);
}

void StandardiseSums(const float* sums, const float* weights, size_t size, float least,
                     float* scores) {
  HWY_DYNAMIC_DISPATCH(StandardiseSums)(sums, weights, size, least, scores);
}

void AddWeighted(const float* row, size_t size, float weight, float* sums, float* squares) {
  HWY_DYNAMIC_DISPATCH(AddWeighted)(row, size, weight, sums, squares);
}

void SmoothAndPeak(const float* row, size_t size, float* smoothed, float* peaks) {
  HWY_DYNAMIC_DISPATCH(SmoothAndPeak)(row, size, smoothed, peaks);
}

void Square(float* values, size_t size) { HWY_DYNAMIC_DISPATCH(Square)(values, size); }

float SumPresent(const float* row, size_t size) {
  return HWY_DYNAMIC_DISPATCH(SumPresent)(row, size);
}

float MaxOf(const float* values, size_t count) {
  return HWY_DYNAMIC_DISPATCH(MaxOf)(values, count);
}

}  // namespace lockstep
#endif
