#include "service/detect/channel_cusum.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "service/detect/channel_cusum.cc"
#include <hwy/foreach_target.h>

#include "service/stats/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace lockstep::HWY_NAMESPACE {

void AddValueGains(const float* row, Gain gain, float start, std::span<float> totals) {
  for (size_t i = 0; i < totals.size(); i += kStep) {
    const Vec value = Get(row + i);
    const Vec x = Clip(value, All(gain.largest));
    const Vec step =
        Where(Present(value),
              hn::MulAdd(hn::MulAdd(x, All(gain.square), All(gain.slope)), x, All(gain.offset)));
    Put(hn::Max(Get(&totals[i]) + step, All(start)), &totals[i]);
  }
}

void AddRunGains(const float* row, float start, std::span<float> totals) {
  for (size_t i = 0; i < totals.size(); i += kStep) {
    const Vec value = Get(row + i);
    Put(hn::IfThenElse(value <= All(0), All(start), Get(&totals[i]) + Where(Present(value), value)),
        &totals[i]);
  }
}

}  // namespace lockstep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lockstep {

HWY_EXPORT(AddValueGains);
HWY_EXPORT(AddRunGains);

std::span<const float> ChannelDetector::AddGains(const float* row, const Gain& gain) {
  HWY_DYNAMIC_DISPATCH(AddValueGains)(row, gain, start_, totals_);
  return totals_;
}

std::span<const float> ChannelDetector::AddRuns(const float* row) {
  HWY_DYNAMIC_DISPATCH(AddRunGains)(row, start_, totals_);
  return totals_;
}

Finding ChannelDetector::Locate(const float* /*row*/, std::span<const uint32_t> leaders) const {
  Finding finding{.pattern = pattern_};
  for (const uint32_t channel : leaders) finding.seed.push_back({channel, sign_});
  return finding;
}

void ChannelDetector::Forget(std::span<const uint32_t> channels) {
  for (const uint32_t channel : channels) totals_[channel] = start_;
}

void ChannelDetector::Persist(Archive& archive) {
  archive.Version("test of single channels", 1);
  archive.PerChannel("totals", totals_);
}

}  // namespace lockstep
#endif
