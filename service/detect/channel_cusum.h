// A CUSUM for each channel.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "service/base/archive.h"
#include "service/base/lanes.h"
#include "service/detect/detector.h"

namespace lockstep {

// A value x adds slope × min(x², largest_square) + offset.
struct SquareGain {
  float slope;
  float offset;
  float largest_square;
};

class ChannelCusum {
 public:
  explicit ChannelCusum(size_t channels) : totals_(Padded(channels)) {}

  // Both return the highest total.
  float AddSquares(const float* row, const SquareGain& gain);
  // Adds each positive value. Any other value, unless it is missing, returns its total to 0.
  float AddRuns(const float* row);

  // The channels with at least half of the highest total.
  std::vector<uint32_t> Leaders() const;
  void Forget(std::span<const uint32_t> channels);

  void Persist(Archive& archive) {
    archive.Version("channel evidence", 1);
    archive.PerChannel("totals", totals_);
  }

 private:
  Floats totals_;
};

// A detector that keeps nothing but that evidence, and reports its leaders.
class ChannelDetector : public Detector {
 public:
  ChannelDetector(size_t channels, v1::Pattern pattern, float sign)
      : evidence_(channels), pattern_(pattern), sign_(sign) {}

  Finding Locate(const float* /*row*/) const final {
    Finding finding{.pattern = pattern_};
    for (const uint32_t channel : evidence_.Leaders()) finding.seed.push_back({channel, sign_});
    return finding;
  }
  void Forget(std::span<const uint32_t> channels) final { evidence_.Forget(channels); }
  void Persist(Archive& archive) final { evidence_.Persist(archive); }

 protected:
  ChannelCusum& evidence() { return evidence_; }

 private:
  ChannelCusum evidence_;
  v1::Pattern pattern_;
  float sign_;
};

}  // namespace lockstep
