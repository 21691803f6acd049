// Which channels are in a maintenance period, or on a day that is skipped.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "lockstep/v1/config.pb.h"
#include "service/base/time.h"
#include "service/baseline/routine/calendar.h"
#include "service/monitor/scan_order.h"

namespace lockstep {

// It holds nothing that the config and the row do not give, so it is not saved.
class Maintenance {
 public:
  // Both outlive it.
  Maintenance(const v1::StreamConfig& config, const ScanOrder& order)
      : config_(config), order_(order), calendar_(config.settings()) {}

  // The positions to leave out of this row. Rows and times only rise.
  std::span<const uint32_t> Excluded(uint64_t row, std::optional<Time> time);

 private:
  void Exclude(const v1::Maintenance& period, std::vector<bool>& excluded) const;

  const v1::StreamConfig& config_;
  const ScanOrder& order_;
  Calendar calendar_;
  std::vector<uint32_t> excluded_;
  // The next row and time at which a period starts or ends.
  uint64_t next_row_ = 0;
  Time next_time_;
};

}  // namespace lockstep
