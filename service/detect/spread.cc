// A test for a change in one channel's variance.
//
// Hypothesis: a channel's residuals have a given multiple of their usual variance. Each channel
// keeps a CUSUM of that log-likelihood ratio. On what the common factors leave, the same test
// finds a channel that has broken away from its companions.
#include <cmath>

#include "service/detect/channel_cusum.h"
#include "service/detect/detector.h"

namespace lockstep {
namespace {

// With a learned baseline, one wild value is the jump detector's business.
constexpr float kLargestCounted = 4;

std::unique_ptr<Detector> MakeSpreadDetector(const DetectorSetup& setup, float ratio,
                                             float crossing_rate) {
  const Gain gain = {(1 - 1 / ratio) / 2, 0, -std::log(ratio) / 2,
                     setup.learned ? kLargestCounted : 1e3F};
  return std::make_unique<GainDetector>(setup.channels, v1::PATTERN_SPREAD, ratio > 1 ? 1 : -1,
                                        crossing_rate, gain);
}

}  // namespace

std::unique_ptr<Detector> MakeNoisyDetector(const DetectorSetup& setup) {
  return MakeSpreadDetector(setup, 4, 0.06F);
}

std::unique_ptr<Detector> MakeCalmDetector(const DetectorSetup& setup) {
  return MakeSpreadDetector(setup, 1.F / 9, 0.35F);
}

}  // namespace lockstep
