// A test for a change in one channel's mean.
//
// Hypothesis: a channel's residuals have moved by a standard deviation. The shift test hears that
// sooner in noise, but it has one history for all channels, so a wild neighbour can deafen it.
#include "service/detect/channel_cusum.h"
#include "service/detect/detector.h"

namespace lockstep {
namespace {

constexpr float kCrossingRate = 0.16F;
// One wild value is the jump detector's business.
constexpr float kLargestCounted = 4;

class LeanDetector final : public ChannelDetector {
 public:
  LeanDetector(const DetectorSetup& setup, float sign)
      : ChannelDetector(setup.channels, v1::PATTERN_SHIFT, sign, kCrossingRate),
        gain_{0, sign, -0.5F, kLargestCounted} {}

  std::span<const float> Update(const float* row) override { return AddGains(row, gain_); }

 private:
  Gain gain_;
};

}  // namespace

std::unique_ptr<Detector> MakeRiseDetector(const DetectorSetup& setup) {
  return std::make_unique<LeanDetector>(setup, 1);
}

std::unique_ptr<Detector> MakeFallDetector(const DetectorSetup& setup) {
  return std::make_unique<LeanDetector>(setup, -1);
}

}  // namespace lockstep
