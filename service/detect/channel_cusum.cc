#include "service/detect/channel_cusum.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "service/detect/channel_cusum.cc"
#include <hwy/foreach_target.h>

#include "service/stats/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace lockstep::HWY_NAMESPACE {

float AddSquareGains(const float* row, size_t size, SquareGain gain, float* totals) {
  Vec highest = All(0);
  for (size_t i = 0; i < size; i += kStep) {
    const Vec value = Get(row + i);
    const Vec square = hn::Min(value * value, All(gain.largest_square));
    const Vec step = Where(Present(value), hn::MulAdd(square, All(gain.slope), All(gain.offset)));
    const Vec total = hn::Max(Get(totals + i) + step, All(0));
    Put(total, totals + i);
    highest = hn::Max(highest, total);
  }
  return Highest(highest);
}

float AddRunGains(const float* row, size_t size, float* totals) {
  Vec highest = All(0);
  for (size_t i = 0; i < size; i += kStep) {
    const Vec value = Get(row + i);
    const Vec total =
        hn::IfThenZeroElse(value <= All(0), Get(totals + i) + Where(Present(value), value));
    Put(total, totals + i);
    highest = hn::Max(highest, total);
  }
  return Highest(highest);
}

}  // namespace lockstep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lockstep {

HWY_EXPORT(AddSquareGains);
HWY_EXPORT(AddRunGains);

float ChannelCusum::AddSquares(const float* row, const SquareGain& gain) {
  return HWY_DYNAMIC_DISPATCH(AddSquareGains)(row, totals_.size(), gain, totals_.data());
}

float ChannelCusum::AddRuns(const float* row) {
  return HWY_DYNAMIC_DISPATCH(AddRunGains)(row, totals_.size(), totals_.data());
}

std::vector<uint32_t> ChannelCusum::Leaders() const {
  const float half = std::ranges::max(totals_) / 2;
  std::vector<uint32_t> leaders;
  for (uint32_t channel = 0; channel < totals_.size(); ++channel) {
    if (totals_[channel] > half) leaders.push_back(channel);
  }
  return leaders;
}

void ChannelCusum::Forget(std::span<const uint32_t> channels) {
  for (const uint32_t channel : channels) totals_[channel] = 0;
}

}  // namespace lockstep
#endif
