// Every detector that a stream runs.
#pragma once

#include <span>
#include <string_view>

#include "service/baseline/baseline.h"

#include "service/detect/detector.h"

namespace lockstep {

// Without it, a detector would have nothing to see or would repeat another.
enum class Needs { kNothing, kWideSearch, kLearnedBaseline, kFactors };

// How long a detector's evidence lasts, which decides how far its past peaks can be trusted.
enum class Persistence {
  // A few rows. Its peaks are many and nearly independent, so the highest are set aside as events
  // and the tail is fitted to the rest.
  kBrief,
  // As long as a regime. Its peaks are few, so the tail is fitted to all of them, with a margin.
  kLasting,
};

struct DetectorSpec {
  std::string_view name;
  // Its part of the false-alarm budget, relative to the others': where its score has a Gaussian
  // tail, and where the tail has to be fitted. Gaussian streams hide their events best, so the
  // detectors that accumulate get most; in other streams those are the hardest to trust.
  double gaussian_share;
  double fitted_share;
  View view;
  // It is given standardised sums over this many rows.
  uint32_t block_rows;
  std::unique_ptr<Detector> (*make)(const DetectorSetup&);
  Needs needs = Needs::kNothing;
  Persistence persistence = Persistence::kLasting;
};

std::span<const DetectorSpec> DetectorSpecs();

}  // namespace lockstep
