// The file of events that a backtest should catch.
#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "service/tables/table.h"

namespace lockstep::cli {

struct KnownEvent {
  uint64_t first_row = 0;
  uint64_t last_row = 0;
};

// CSV with the columns start and perhaps end, as times or rows. `times` are those of the rows.
absl::StatusOr<std::vector<KnownEvent>> ReadKnownEvents(const std::string& path,
                                                        const TableOptions& options,
                                                        std::span<const int64_t> times);

}  // namespace lockstep::cli
