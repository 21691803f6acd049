// Chooses and fits a channel's companions from a sample of rows.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "service/baseline/row_ring.h"

namespace lockstep {

struct Regression {
  std::vector<double> slopes;
  std::vector<double> means;  // of the sources
  double spread = 0;          // the channel's median distance from its mean
  double left = 0;            // the mean size of what the sources leave of it
  // That size over the size of its steps from sample to sample: 0.7 for noise, more if it wanders.
  double unsteadiness = 0;
  double growth =
      0;  // how that changes with what they imply, as a share of it; 0 unless it clearly does
};

// Least squares on the rows that have all of the channels. Nothing if those are too few.
std::optional<Regression> Regress(const RowRing& samples, uint32_t channel,
                                  std::span<const uint32_t> sources);

// The correlations of some channels' steps from one sample to the next. Channels that merely
// wander can seem to explain each other's levels, but not each other's steps.
class StepCorrelations {
 public:
  StepCorrelations(const RowRing& samples, std::span<const uint32_t> channels);

  // These count the channels from 0, in the order given.
  // Higher for one that has more in common with the rest, and so less noise of its own.
  float Centrality(size_t one) const;
  // Up to `most` of the candidates, by forward selection. None unless they explain most steps.
  std::vector<size_t> ChooseSources(size_t one, std::span<const size_t> candidates,
                                    size_t most) const;

 private:
  size_t size_;
  std::vector<float> matrix_;
};

}  // namespace lockstep
