#include "service/detect/scattered/columns.h"

#include <algorithm>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "service/detect/scattered/columns.cc"
#include <hwy/foreach_target.h>

#include "service/stats/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace lockstep::HWY_NAMESPACE {

void Transpose(std::span<const Fixed* const> rows, size_t channels, size_t stride, Fixed* columns) {
  constexpr hn::CappedTag<uint16_t, kLanes> kTag;
  constexpr size_t kWidth = hn::MaxLanes(kTag);
  for (size_t first = 0; first < channels; first += kWidth) {
    uint16_t quads[kLanes / kFour][kWidth * kFour];
    for (size_t row = 0; row < rows.size(); row += kFour) {
      const auto get = [&](size_t k) HWY_ATTR {
        return hn::LoadU(kTag, reinterpret_cast<const uint16_t*>(rows[row + k] + first));
      };
      hn::StoreInterleaved4(get(0), get(1), get(2), get(3), kTag, quads[row / kFour]);
    }
    for (size_t row = 0; row < rows.size(); row += kFour) {
      for (size_t i = 0; i < std::min(kWidth, channels - first); ++i) {
        std::memcpy(columns + (first + i) * stride + row, &quads[row / kFour][i * kFour],
                    kFour * sizeof(Fixed));
      }
    }
  }
}

void AddColumn(const Columns& columns, size_t channel, float sign, size_t first_age, size_t count,
               float* sums, float* squares) {
  for (size_t age = 0; age < count; age += kStep) {
    const Vec value = GetAsFloats(columns.At(channel, first_age + age)) * All(sign / kFixedOne);
    AddTo(value, sums + age);
    AddTo(value * value, squares + age);
  }
}

template <size_t kVectors>
HWY_INLINE void CombineVectors(const Columns& columns, std::span<const uint32_t> channels,
                               const Fixed* weights, size_t age, float* sums) {
  Vec totals[kVectors];
  for (Vec& total : totals) total = All(0);
#pragma GCC unroll 1
  for (const uint32_t channel : channels) {
    const Vec weight = All(weights[channel]);
#pragma GCC unroll 4
    for (size_t k = 0; k < kVectors; ++k)
      totals[k] = hn::MulAdd(weight, GetAsFloats(columns.At(channel, age + k * kStep)), totals[k]);
  }
  for (size_t k = 0; k < kVectors; ++k)
    Put(totals[k] * All(1 / (kFixedOne * kFixedOne)), sums + age + k * kStep);
}

void CombineColumns(const Columns& columns, std::span<const uint32_t> channels,
                    const Fixed* weights, std::span<float> sums) {
  if (sums.size() == 2 * kStep)
    return CombineVectors<2>(columns, channels, weights, 0, sums.data());
  for (size_t age = 0; age < sums.size(); age += 4 * kStep)
    CombineVectors<4>(columns, channels, weights, age, sums.data());
}

}  // namespace lockstep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lockstep {

HWY_EXPORT(Transpose);
HWY_EXPORT(AddColumn);
HWY_EXPORT(CombineColumns);

void Columns::Push(std::span<const Fixed* const> rows) {
  newest_ = (newest_ - rows.size()) & (rows_ - 1);
  HWY_DYNAMIC_DISPATCH(Transpose)(rows, channels_, stride(), &values_[newest_]);
  // Nothing reads past the end unless the rows come in fewer than kLanes at a time.
  if (newest_ < kLanes && rows.size() < kLanes)
    HWY_DYNAMIC_DISPATCH(Transpose)(rows, channels_, stride(), &values_[newest_ + rows_]);
}

void Columns::Clear(size_t channel, size_t latest_rows) {
  Fixed* column = &values_[channel * stride()];
  for (size_t age = 0; age < latest_rows; ++age) column[(newest_ + age) & (rows_ - 1)] = 0;
  std::copy_n(column, kLanes, column + rows_);
}

void Columns::AddUp(size_t channel, float sign, size_t first_age, size_t count, float* sums,
                    float* squares) const {
  HWY_DYNAMIC_DISPATCH(AddColumn)(*this, channel, sign, first_age, count, sums, squares);
}

void Columns::Combine(std::span<const uint32_t> channels, const Fixed* weights,
                      std::span<float> sums) const {
  HWY_DYNAMIC_DISPATCH(CombineColumns)(*this, channels, weights, sums);
}

void Columns::Persist(Archive& archive) {
  archive.Version("columns", 1);
  archive("newest", newest_);
  archive.Require(newest_ < rows_);
  if (archive.map() == nullptr) return void(archive("values", values_));
  const std::vector<Fixed> old = archive.Take<Fixed>("values");
  for (size_t channel = 0; channel < channels_; ++channel) {
    if (const uint32_t source = archive.map()->sources[channel]; source != ChannelMap::kNone)
      std::copy_n(&old[source * stride()], stride(), &values_[channel * stride()]);
  }
}

}  // namespace lockstep
#endif
