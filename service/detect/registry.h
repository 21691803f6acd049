// Every detector that a stream runs.
#pragma once

#include <span>
#include <string_view>

#include "service/detect/detector.h"

namespace lockstep {

struct DetectorSpec {
  std::string_view name;
  // Its part of the false-alarm budget, relative to the others'.
  double share;
  // It is given standardised sums over this many rows.
  uint32_t block_rows;
  // Returns null if the stream leaves the detector nothing to do.
  std::unique_ptr<Detector> (*make)(const DetectorSetup&);
};

std::span<const DetectorSpec> DetectorSpecs();

}  // namespace lockstep
