// A detector's threshold: the Gaussian one, raised to the tail that its score really shows.
#pragma once

#include <algorithm>
#include <cstdint>

#include "service/base/archive.h"
#include "service/calibrate/peaks.h"
#include "service/detect/registry.h"

namespace lockstep {

// Peaks over threshold. A tail that is heavier than a Gaussian score's is taken to go on as a power
// law beyond what has been seen.
class Threshold {
 public:
  // Without `fitted`, the threshold stays the Gaussian one.
  Threshold(uint32_t block_rows, Persistence persistence, bool fitted);

  // Infinite while a detector with long blocks has too few peaks to be judged.
  float value() const { return std::max(value_, least_); }
  float gaussian() const { return gaussian_; }
  // How many times the Gaussian threshold the value is.
  float inflation() const;
  bool looks_gaussian() const { return looks_gaussian_; }

  // Sets the mean number of rows between this detector's false alarms, for each kind of tail.
  void SetEvery(double gaussian_rows, double fitted_rows);
  // In a stream that is known not to be Gaussian, a score that looks so is not believed.
  void SetWary(bool wary);
  void SetLeast(float least) { least_ = least; }
  void Observe(float score, bool in_alarm) {
    if (fitted_ && peaks_.Add(std::min(score, kLargestPeak * value()), in_alarm)) Refit();
  }
  void Renew() { peaks_.Renew(); }

  void Persist(Archive& archive);

 private:
  // A fault, however large, counts for no more than this many times the threshold.
  static constexpr float kLargestPeak = 4;
  void Refit();
  double FittedRise(double gaussian) const;

  bool has_blocks_;
  Persistence persistence_;
  bool fitted_;
  Peaks peaks_;
  float gaussian_ = 0;
  double fitted_every_ = 1;
  bool looks_gaussian_ = true;
  bool wary_ = false;
  float value_ = 0;
  float least_ = 0;
};

}  // namespace lockstep
