// Every detector that a stream runs.
#pragma once

#include <span>
#include <string_view>

#include "service/baseline/baseline.h"

#include "service/detect/detector.h"

namespace lockstep {

// Without these, a detector would have nothing to see or would repeat another.
struct Needs {
  bool wide_search = false;
  bool learned_baseline = false;
  bool factors = false;
  bool history = false;  // its theory fails on errors that persist, so only its own past judges it
};

enum class Scoring {
  kOne,
  kPerChannel,
  // One score, which spikes do not raise. A stream that has many of them takes nothing off it.
  kLasting,
};

struct DetectorSpec {
  std::string_view name;
  // Its part of the false-alarm budget, relative to those of the others that run.
  float share;
  Scoring scoring;
  View view;
  // It is given standardised sums over this many rows.
  uint32_t block_rows;
  std::unique_ptr<Detector> (*make)(const DetectorSetup&);
  Needs needs;
};

std::span<const DetectorSpec> DetectorSpecs();

}  // namespace lockstep
