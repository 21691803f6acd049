// A test for a channel that has stopped moving.
//
// Hypothesis: a channel is repeating one value for longer than it does by chance. The baseline says
// how surprising each repeat is for that channel, so coarse and slow sensors are left in peace.
#include <cmath>

#include "service/detect/channel_evidence.h"
#include "service/detect/detector.h"

namespace lockstep {
namespace {

// The most runs that a channel can start per row.
constexpr float kRunsPerRow = 0.25F;

class StuckDetector final : public Detector {
 public:
  explicit StuckDetector(const DetectorSetup& setup)
      : log_chances_(std::log(kRunsPerRow * static_cast<float>(setup.channels))),
        evidence_(setup.channels) {}

  float Update(const float* row) override { return evidence_.AddRuns(row) - log_chances_; }

  Finding Locate(const float* /*row*/) const override {
    Finding finding{.pattern = v1::PATTERN_STUCK};
    for (const uint32_t channel : evidence_.Leaders()) finding.seed.push_back({channel, 1});
    return finding;
  }

  void Forget(std::span<const uint32_t> channels) override { evidence_.Forget(channels); }

  void Persist(Archive& archive) override {
    archive.Version("stuck detector", 1);
    archive(evidence_);
  }

 private:
  float log_chances_;
  ChannelEvidence evidence_;
};

}  // namespace

std::unique_ptr<Detector> MakeStuckDetector(const DetectorSetup& setup) {
  return std::make_unique<StuckDetector>(setup);
}

}  // namespace lockstep
