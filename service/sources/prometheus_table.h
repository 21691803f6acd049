// Reads Prometheus range queries as a table with a channel for each series.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "service/base/time.h"
#include "service/net/http_client.h"
#include "service/tables/table.h"

namespace lockstep {

// Both ends are included.
struct RangeQuery {
  std::vector<std::string> expressions;
  Time first;
  Time last;
  Duration step{};
};

// The table has no channels if nothing matches. Fails with UNAVAILABLE if it may work later.
absl::StatusOr<std::unique_ptr<Table>> QueryPrometheus(HttpClient& prometheus,
                                                       const RangeQuery& query);

}  // namespace lockstep
