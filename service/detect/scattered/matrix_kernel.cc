#include "service/detect/scattered/matrix_kernel.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "service/detect/scattered/matrix_kernel.cc"
#include <hwy/foreach_target.h>

#include "service/stats/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace lockstep::HWY_NAMESPACE {

using IntTag = hn::RebindToSigned<FloatTag>;
using FixedTag = hn::CappedTag<Fixed, 2 * kLanes>;
using Ints = hn::Vec<IntTag>;
using Fixeds = hn::Vec<FixedTag>;
constexpr IntTag kInt;
constexpr FixedTag kFixed;
constexpr hn::Rebind<Fixed, FloatTag> kFixedPerFloat;
constexpr size_t kFixedStep = hn::MaxLanes(kFixed);
// So many vectors of products fit in 32 bits.
constexpr size_t kTile = 64 * kFixedStep;
// Sixteen sums at a time need 32 registers.
constexpr size_t kAtOnce = kStep == 16 ? 4 : 2;

HWY_INLINE Fixeds GetFixed(const Fixed* from) { return hn::LoadU(kFixed, from); }
HWY_INLINE void PutFixed(Vec value, Fixed* to) {
  hn::StoreU(hn::DemoteTo(kFixedPerFloat, hn::ConvertTo(kInt, value)), kFixedPerFloat, to);
}

float FixRow(const float* row, size_t size, Fixed* fixed, uint32_t* signs) {
  const hn::RebindToUnsigned<FloatTag> words;
  Vec sum = All(0);
  for (size_t i = 0; i < size; i += kStep) {
    const Vec value = Where(Present(Get(row + i)), Clip(Get(row + i), All(kLargestFixed)));
    sum += value;
    PutFixed(value * All(kFixedOne), fixed + i);
    const auto sign = hn::ShiftRight<31>(hn::BitCast(words, value));
    hn::StoreU(hn::Or(hn::ShiftLeft<1>(hn::LoadU(words, signs + i)), sign), words, signs + i);
  }
  return Total(sum);
}

// Adds the products of kAtOnce left rows and four right ones to vectors of partial totals.
HWY_INLINE void MultiplyTile(const Fixed* const* left, const Fixed* const* right, size_t begin,
                             size_t end, Vec* totals) {
  Ints sums[kAtOnce * kFour];
  Ints more[kAtOnce * kFour];  // which only some targets use
#pragma GCC unroll 16
  for (size_t k = 0; k < kAtOnce * kFour; ++k) sums[k] = more[k] = hn::Zero(kInt);
#pragma GCC unroll 1
  for (size_t at = begin; at < end; at += kFixedStep) {
#pragma GCC unroll 16
    for (size_t k = 0; k < kAtOnce * kFour; ++k) {
      sums[k] = hn::ReorderWidenMulAccumulate(kInt, GetFixed(left[k / kFour] + at),
                                              GetFixed(right[k % kFour] + at), sums[k], more[k]);
    }
  }
#pragma GCC unroll 16
  for (size_t k = 0; k < kAtOnce * kFour; ++k) {
    totals[k] = hn::MulAdd(hn::ConvertTo(kFloat, sums[k] + more[k]),
                           All(1 / (kFixedOne * kFixedOne)), begin == 0 ? All(0) : totals[k]);
  }
}

void MultiplyRows(const FourFixedRows& left, std::span<const Fixed* const> right, size_t size,
                  const FourRows& products) {
  for (size_t first = 0; first < right.size(); first += kFour) {
    for (size_t i = 0; i < kFour; i += kAtOnce) {
      Vec totals[kAtOnce * kFour];
      MultiplyTile(&left[i], &right[first], 0, std::min(kTile, size), totals);
      for (size_t begin = kTile; begin < size; begin += kTile)
        MultiplyTile(&left[i], &right[first], begin, std::min(begin + kTile, size), totals);
#pragma GCC unroll 4
      for (size_t k = 0; k < kAtOnce; ++k) {
        const Vec* four = &totals[k * kFour];
        PutTotals(four[0], four[1], four[2], four[3], products[i + k] + first);
      }
    }
  }
}

// Weights of unit length in 15 bits, each twice in a word, which is quicker to spread over a
// vector.
struct UnitWeights {
  uint32_t words[kMostFixedRows][kFour];
  float lengths[kFour];
};

template <size_t kVectors>
HWY_INLINE void CombineAt(const UnitWeights& weights, std::span<const Fixed* const> rows, size_t at,
                          float scale, const FourFixedRows& kept, float keep,
                          const FourRows& sums) {
  Fixeds totals[kFour * kVectors];
#pragma GCC unroll 16
  for (size_t k = 0; k < kFour * kVectors; ++k) totals[k] = hn::Zero(kFixed);
  const size_t count = rows.size();
#pragma GCC unroll 1
  for (size_t j = 0; j < count; ++j) {
#pragma GCC unroll 16
    for (size_t k = 0; k < kFour * kVectors; ++k) {
#if HWY_TARGET == HWY_SCALAR
      const Fixeds weight = hn::Set(kFixed, static_cast<Fixed>(weights.words[j][k % kFour]));
#else
      const Fixeds weight = hn::BitCast(
          kFixed, hn::Set(hn::RebindToUnsigned<FloatTag>(), weights.words[j][k % kFour]));
#endif
      totals[k] += hn::MulFixedPoint15(weight, GetFixed(rows[j] + at + k / kFour * kFixedStep));
    }
  }
  Fixed results[kFour][kVectors * kFixedStep];
#pragma GCC unroll 16
  for (size_t k = 0; k < kFour * kVectors; ++k)
    hn::StoreU(totals[k], kFixed, &results[k % kFour][k / kFour * kFixedStep]);
  for (size_t k = 0; k < kFour; ++k) {
    const Vec gain = All(scale * weights.lengths[k] / kFixedOne);
    const Vec kept_gain = All(keep / kFixedOne);
    for (size_t i = 0; i < kVectors * kFixedStep; i += kStep) {
      Put(hn::MulAdd(gain, GetAsFloats(&results[k][i]), kept_gain * GetAsFloats(kept[k] + at + i)),
          sums[k] + at + i);
    }
  }
}

// With unit weights, no sum passes √kMostFixedRows × kLargestFixed, which fits in 16 bits.
void CombineRows(const FourRows& weights, std::span<const Fixed* const> rows, size_t size,
                 float scale, const FourFixedRows& kept, float keep, const FourRows& sums) {
  UnitWeights unit;
  for (size_t k = 0; k < kFour; ++k) {
    unit.lengths[k] = std::sqrt(lockstep::ExtentOf(weights[k], rows.size()).squares);
    const float gain = unit.lengths[k] > 0 ? INT16_MAX / unit.lengths[k] : 0;
    for (size_t j = 0; j < rows.size(); ++j)
      unit.words[j][k] = static_cast<uint16_t>(static_cast<Fixed>(gain * weights[k][j])) * 0x10001U;
  }
  size_t at = 0;
  for (; at + kAtOnce * kFixedStep <= size; at += kAtOnce * kFixedStep)
    CombineAt<kAtOnce>(unit, rows, at, scale, kept, keep, sums);
  for (; at < size; at += kFixedStep) CombineAt<1>(unit, rows, at, scale, kept, keep, sums);
}

Extent ExtentOf(const float* values, size_t size) {
  Vec squares[] = {All(0), All(0)};
  Vec largest = All(0);
  for (size_t i = 0; i < size; i += 2 * kStep) {
    const Vec one = Get(values + i);
    const Vec other = Get(values + i + kStep);
    squares[0] = hn::MulAdd(one, one, squares[0]);
    squares[1] = hn::MulAdd(other, other, squares[1]);
    largest = hn::Max(largest, hn::Max(hn::Abs(one), hn::Abs(other)));
  }
  return {Total(squares[0] + squares[1]), Highest(largest)};
}

// For each byte, the places of its set bits.
[[maybe_unused]] constexpr auto kSetBits = [] {
  std::array<std::array<uint8_t, 8>, 256> places{};
  for (size_t bits = 0; bits < places.size(); ++bits) {
    for (uint8_t place = 0, count = 0; place < 8; ++place) {
      if ((bits >> place & 1) != 0) places[bits][count++] = place;
    }
  }
  return places;
}();

// Writes the chosen positions of the vector that starts at `first`, and returns how many.
HWY_INLINE size_t PutPositions(Mask chosen, size_t first, uint32_t* positions) {
  const hn::RebindToUnsigned<FloatTag> words;
#if HWY_TARGET <= HWY_AVX3
  const auto places = hn::Compress(hn::Iota(words, 0), hn::RebindMask(words, chosen));
#else
  // Without the instruction, Highway's Compress copies a table on each call.
  uint8_t bits[8];
  hn::StoreMaskBits(kFloat, chosen, bits);
  const auto places =
      hn::PromoteTo(words, hn::LoadU(hn::Rebind<uint8_t, FloatTag>(), kSetBits[bits[0]].data()));
#endif
  hn::StoreU(places + hn::Set(words, first), words, positions);
  return hn::CountTrue(kFloat, chosen);
}

Shrunk Shrink(const float* values, size_t size, float low, float high, float scale, Fixed* shrunk,
              uint32_t* positions) {
  Vec squares = All(0);
  size_t count = 0;
  for (size_t i = 0; i < size; i += kStep) {
    const Vec beyond = Get(values + i) - hn::Clamp(Get(values + i), All(low), All(high));
    const Vec square = beyond * beyond;
    squares += square;
    PutFixed(beyond * All(scale * kFixedOne), shrunk + i);
    count += PutPositions(square > All(0), i, positions + count);
  }
  return {Total(squares), count};
}

// So few are sorted fastest by counting, for each, how many are larger.
size_t FindLeaders(const float* values, size_t size, float least, size_t most,
                   uint32_t* positions) {
  constexpr int32_t kMostSorted = 128;
  size_t count = 0;
  for (size_t i = 0; i < size; i += kStep)
    count += PutPositions(Get(values + i) * Get(values + i) > All(least), i, positions + count);
  if (count > kMostSorted) {
    std::ranges::nth_element(positions, positions + most, positions + count, std::greater(),
                             [&](uint32_t i) { return std::abs(values[i]); });
    count = most;
  }
  // A size's bits sort as it does. The lowest of them are given up to break ties.
  int32_t keys[kMostSorted];
  uint32_t unsorted[kMostSorted];
  std::fill(keys + count, keys + Padded(count), 0);
  for (size_t i = 0; i < count; ++i) {
    unsorted[i] = positions[i];
    keys[i] = (std::bit_cast<int32_t>(std::abs(values[positions[i]])) & -kMostSorted) |
              static_cast<int32_t>(i);
  }
  int32_t ranks[kMostSorted];
  for (size_t i = 0; i < count; i += kStep) {
    Ints rank = hn::Zero(kInt);
    for (size_t j = 0; j < count; ++j)
      rank -= hn::VecFromMask(kInt, hn::Set(kInt, keys[j]) > hn::LoadU(kInt, keys + i));
    hn::StoreU(rank, kInt, ranks + i);
  }
  for (size_t i = 0; i < count; ++i) positions[ranks[i]] = unsorted[i];
  return std::min(count, most);
}

std::array<SetTotals, 8> TotalsByEighth(const float* sums, const float* squares, size_t size) {
  std::array<SetTotals, 8> eighths;
  Vec together = All(0);
  Vec apart = All(0);
  Vec rows = All(0);
  for (size_t k = 0; k < eighths.size(); ++k) {
    const size_t end = (k + 1) * size / 8;
    for (size_t i = k * size / 8; i < end; i += kStep) {
      // An eighth may be half a vector.
      const size_t start = i / kStep * kStep;
      const Mask inside = hn::AndNot(hn::FirstN(kFloat, i - start),
                                     hn::FirstN(kFloat, std::min(end - start, kStep)));
      together += Where(inside, Get(sums + start) * Get(sums + start));
      apart += Where(inside, Get(squares + start));
      rows += Where(hn::And(inside, Get(squares + start) > All(0)), All(1));
    }
    float totals[kFour];
    PutTotals(together, apart, rows, rows, totals);
    eighths[k] = {totals[0], totals[1], totals[2]};
  }
  return eighths;
}

// It is here for the instruction that counts bits.
SignPair FindClosestSigns(std::span<const uint32_t> signs, int most_different,
                          std::span<uint32_t> buckets) {
  const auto upright = [](uint32_t word) { return word ^ -(word & 1); };
  std::ranges::fill(buckets, 0);
  uint32_t closest = 0;
  SignPair pair;
  for (uint32_t i = 0; i < signs.size(); ++i) {
    const uint32_t word = upright(signs[i]);
    const uint32_t other = std::exchange(buckets[word >> 1 & (buckets.size() - 1)], word);
    const int different = __builtin_popcount(word ^ other);
    if (HWY_LIKELY(different > most_different) || other == 0 || word == 0) continue;
    most_different = different - 1;
    closest = other;
    pair.second = i;
  }
  while (pair.second > 0 && upright(signs[pair.first]) != closest) ++pair.first;
  return pair;
}

}  // namespace lockstep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lockstep {

HWY_EXPORT(FixRow);
HWY_EXPORT(MultiplyRows);
HWY_EXPORT(CombineRows);
HWY_EXPORT(ExtentOf);
HWY_EXPORT(Shrink);
HWY_EXPORT(FindLeaders);
HWY_EXPORT(TotalsByEighth);
HWY_EXPORT(FindClosestSigns);

std::array<SetTotals, 8> TotalsByEighth(const float* sums, const float* squares, size_t size) {
  return HWY_DYNAMIC_DISPATCH(TotalsByEighth)(sums, squares, size);
}

float FixRow(const float* row, size_t size, Fixed* fixed, uint32_t* signs) {
  return HWY_DYNAMIC_DISPATCH(FixRow)(row, size, fixed, signs);
}

void MultiplyRows(const FourFixedRows& left, std::span<const Fixed* const> right, size_t size,
                  const FourRows& products) {
  HWY_DYNAMIC_DISPATCH(MultiplyRows)(left, right, size, products);
}

void CombineRows(const FourRows& weights, std::span<const Fixed* const> rows, size_t size,
                 float scale, const FourFixedRows& kept, float keep, const FourRows& sums) {
  HWY_DYNAMIC_DISPATCH(CombineRows)(weights, rows, size, scale, kept, keep, sums);
}

Extent ExtentOf(const float* values, size_t size) {
  return HWY_DYNAMIC_DISPATCH(ExtentOf)(values, size);
}

Shrunk Shrink(const float* values, size_t size, float low, float high, float scale, Fixed* shrunk,
              uint32_t* positions) {
  return HWY_DYNAMIC_DISPATCH(Shrink)(values, size, low, high, scale, shrunk, positions);
}

size_t FindLeaders(const float* values, size_t size, float least, size_t most,
                   uint32_t* positions) {
  return HWY_DYNAMIC_DISPATCH(FindLeaders)(values, size, least, most, positions);
}

SignPair FindClosestSigns(std::span<const uint32_t> signs, int most_different,
                          std::span<uint32_t> buckets) {
  return HWY_DYNAMIC_DISPATCH(FindClosestSigns)(signs, most_different, buckets);
}

}  // namespace lockstep
#endif
