// The values that people have said are an alarm: those past a limit, or like a real fault's.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "lockstep/v1/config.pb.h"
#include "service/baseline/baseline.h"
#include "service/monitor/verdicts.h"

namespace lockstep {

// It holds nothing that the config and the row do not give, so it is not saved.
class Limits {
 public:
  // The config outlives it.
  Limits(const v1::StreamConfig& config, const ScanOrder& order);

  // Takes the baseline's newest row, which has this number.
  void Check(const Baseline& baseline, uint64_t row, std::vector<Breach>& breaches) const;

 private:
  struct Range {
    uint32_t channel;
    double lowest;
    double highest;
  };

  std::vector<Range> ranges_;
  std::vector<JudgedChannel> faults_;
};

}  // namespace lockstep
