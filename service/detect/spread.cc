// A test for a change in one channel's variance.
//
// Hypothesis: a channel's residuals have a given multiple of their usual variance. Each channel
// keeps a CUSUM of that log-likelihood ratio. On what the common factors leave, the same test
// finds a channel that has broken away from its companions.
#include <cmath>

#include "service/detect/channel_evidence.h"
#include "service/detect/detector.h"

namespace lockstep {
namespace {

// With a learned baseline, one wild value is the jump detector's business.
constexpr float kLargestCountedSquare = 16;

class SpreadDetector final : public Detector {
 public:
  // The CUSUM passes h about once in e^h / `crossing_rate` rows (Siegmund's I ν²).
  SpreadDetector(const DetectorSetup& setup, float ratio, float crossing_rate)
      : gain_{(1 - 1 / ratio) / 2, -std::log(ratio) / 2,
              setup.learned ? kLargestCountedSquare : 1e6F},
        log_chances_(std::log(crossing_rate * static_cast<float>(setup.channels))),
        evidence_(setup.channels) {}

  float Update(const float* row) override {
    return evidence_.AddSquares(row, gain_) - log_chances_;
  }

  Finding Locate(const float* /*row*/) const override {
    Finding finding{.pattern = v1::PATTERN_SPREAD};
    for (const uint32_t channel : evidence_.Leaders()) {
      finding.seed.push_back({channel, std::copysign(1.F, gain_.slope)});
    }
    return finding;
  }

  void Forget(std::span<const uint32_t> channels) override { evidence_.Forget(channels); }

  void Persist(Archive& archive) override {
    archive.Version("spread detector", 1);
    archive(evidence_);
  }

 private:
  SquareGain gain_;
  float log_chances_;
  ChannelEvidence evidence_;
};

}  // namespace

std::unique_ptr<Detector> MakeNoisyDetector(const DetectorSetup& setup) {
  return std::make_unique<SpreadDetector>(setup, 4, 0.06F);
}

std::unique_ptr<Detector> MakeCalmDetector(const DetectorSetup& setup) {
  return std::make_unique<SpreadDetector>(setup, 1.F / 9, 0.35F);
}

}  // namespace lockstep
