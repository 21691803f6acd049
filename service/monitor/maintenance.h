// Which channels are in a maintenance period, or on a day that is skipped.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "lockstep/v1/config.pb.h"
#include "service/base/time.h"
#include "service/baseline/routine/calendar.h"
#include "service/monitor/coverage.h"
#include "service/monitor/scan_order.h"

namespace lockstep {

// Makes room under the limit, by dropping the periods that have ended, in the order given.
void DropEndedMaintenance(uint64_t next_row, std::optional<Time> last_time,
                          v1::StreamConfig& config);

// It holds nothing that the config and the row do not give, so it is not saved.
class Maintenance {
 public:
  // Both outlive it.
  Maintenance(const v1::StreamConfig& config, const ScanOrder& order);

  // The positions to leave out of this row.
  std::span<const uint32_t> Excluded(uint64_t row, std::optional<Time> time);

 private:
  // The start or the end of a period.
  template <typename Moment>
  struct Edge {
    Moment at;
    int change;
    const v1::Maintenance* period;
  };
  template <typename Moment>
  struct Schedule {
    std::vector<Edge<Moment>> edges;  // in order
    size_t passed = 0;

    // Either way, since a clock may be set back. Returns whether it has passed an edge.
    bool MoveTo(Moment now, Coverage& coverage);
  };

  const v1::StreamConfig& config_;
  const ScanOrder& order_;
  Calendar calendar_;
  Schedule<uint64_t> rows_;
  Schedule<Time> times_;
  Coverage coverage_;
  std::vector<uint32_t> excluded_;
};

}  // namespace lockstep
