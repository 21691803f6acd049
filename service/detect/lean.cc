// A test for a change in one channel's mean.
//
// Hypothesis: a channel's residuals have moved by a standard deviation. The shift test hears that
// sooner in noise, but it has one history for all channels, so a wild neighbour can deafen it.
#include "service/detect/channel_cusum.h"
#include "service/detect/detector.h"

namespace lockstep {
namespace {

constexpr float kLeanCrossingRate = 0.16F;
// One wild value is the jump detector's business.
constexpr float kLargestLean = 4;

std::unique_ptr<Detector> MakeLeanDetector(const DetectorSetup& setup, float sign) {
  return std::make_unique<GainDetector>(setup.channels, v1::PATTERN_SHIFT, sign, kLeanCrossingRate,
                                        Gain{0, sign, -0.5F, kLargestLean});
}

}  // namespace

std::unique_ptr<Detector> MakeRiseDetector(const DetectorSetup& setup) {
  return MakeLeanDetector(setup, 1);
}

std::unique_ptr<Detector> MakeFallDetector(const DetectorSetup& setup) {
  return MakeLeanDetector(setup, -1);
}

}  // namespace lockstep
