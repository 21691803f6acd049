// The common factors of a stream's residuals, learned online in O(channels × factors) per row.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "service/base/archive.h"
#include "service/baseline/factor_kernel.h"
#include "service/baseline/row_ring.h"

namespace lockstep {

// Subspace iteration on a running covariance: each fit makes the mean of residual × score the next
// axes. An axis is fixed before the rows that it scores, so its scores have variance 1 unless the
// factor is real, and only real factors are removed.
class Factors {
 public:
  Factors(size_t channels, size_t history_rows);

  // A channel whose `learning` is 0 is not learned from.
  void Step(const float* residuals, const float* learning);

  // How many factors are being removed.
  size_t count() const { return count_; }
  // The variance of the strongest one's scores, or 1 if there is none.
  float strongest() const { return count_ > 0 ? variances_[0] : 1; }
  // What they leave of each residual, standardised. Only while there are some.
  const RowRing& own() const { return own_; }

  // The share of a padded row's squared length that lies along them.
  float CommonShare(const float* row) const;

  // Takes out of a padded row of scores what the factors account for in `sample`, which is the same
  // row with some channels missing.
  void RemoveCommon(const float* sample, float* row) const;

  void Relearn(uint32_t channel);

  void Persist(Archive& archive);

 private:
  struct Channel {
    FactorScores covariances{};  // with each factor's score
    float rows = 0;

    LOCKSTEP_FIELDS(Channel, covariances, rows)
  };

  void Fit();
  void FitChannel(size_t channel);
  void FitAxes();
  void CountRealFactors();
  void SizeOwn(bool keep_history);

  size_t most_;
  size_t count_ = 0;
  uint64_t rows_ = 0;
  uint64_t scored_ = 0;
  uint64_t next_fit_ = 0;
  FactorScores variances_{};  // of the scores
  std::vector<FactorBlock> blocks_;
  std::vector<Channel> channels_;
  size_t history_rows_;
  RowRing own_;
};

}  // namespace lockstep
