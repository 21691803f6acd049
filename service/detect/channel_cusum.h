// Tests of single channels, each of which keeps a CUSUM.
#pragma once

#include <cstdint>
#include <span>

#include "service/detect/detector.h"

namespace lockstep {

// A value x, clipped to ±largest, adds square × x² + slope × x + offset.
struct Gain {
  float square;
  float slope;
  float offset;
  float largest;
};

class ChannelDetector : public Detector {
 public:
  // A CUSUM passes h about once in e^h / `crossing_rate` rows (Siegmund's I ν²).
  ChannelDetector(size_t channels, v1::Pattern pattern, float sign, float crossing_rate)
      : start_(-std::log(crossing_rate)),
        totals_(Padded(channels), start_),
        pattern_(pattern),
        sign_(sign) {}

  Finding Locate(const float* row, std::span<const uint32_t> leaders) const final;
  void Forget(std::span<const uint32_t> channels) final;
  void Persist(Archive& archive) final;

 protected:
  std::span<const float> AddGains(const float* row, const Gain& gain);
  // Adds each positive value. Any other value, unless it is missing, starts its total again.
  std::span<const float> AddRuns(const float* row);

 private:
  float start_;
  Floats totals_;
  v1::Pattern pattern_;
  float sign_;
};

// One whose log-likelihood ratio is a Gain.
class GainDetector final : public ChannelDetector {
 public:
  GainDetector(size_t channels, v1::Pattern pattern, float sign, float crossing_rate,
               const Gain& gain)
      : ChannelDetector(channels, pattern, sign, crossing_rate), gain_(gain) {}

  std::span<const float> Update(const float* row) override { return AddGains(row, gain_); }

 private:
  Gain gain_;
};

}  // namespace lockstep
