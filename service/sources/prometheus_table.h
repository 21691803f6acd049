// Reads Prometheus range queries as a table with a channel for each series.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "service/base/endpoint.h"
#include "service/tables/table.h"

namespace lockstep {

// Times are nanoseconds since 1970, and both ends are included.
struct RangeQuery {
  std::vector<std::string> expressions;
  int64_t first = 0;
  int64_t last = 0;
  int64_t step = 0;
};

// The table has no channels if nothing matches. Fails with UNAVAILABLE if it may work later.
absl::StatusOr<std::unique_ptr<Table>> QueryPrometheus(Endpoint& prometheus,
                                                       const RangeQuery& query);

}  // namespace lockstep
