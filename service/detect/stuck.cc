// A test for a channel that has stopped moving.
//
// Hypothesis: a channel is repeating one value for longer than it does by chance. The baseline says
// how surprising each repeat is for that channel, so coarse and slow sensors are left in peace.
#include <cmath>

#include "service/detect/channel_cusum.h"
#include "service/detect/detector.h"

namespace lockstep {
namespace {

// The most runs that a channel can start per row.
constexpr float kRunsPerRow = 0.25F;

class StuckDetector final : public ChannelDetector {
 public:
  explicit StuckDetector(const DetectorSetup& setup)
      : ChannelDetector(setup.channels, v1::PATTERN_STUCK, 1, kRunsPerRow) {}

  std::span<const float> Update(const float* row) override { return AddRuns(row); }
};

}  // namespace

std::unique_ptr<Detector> MakeStuckDetector(const DetectorSetup& setup) {
  return std::make_unique<StuckDetector>(setup);
}

}  // namespace lockstep
