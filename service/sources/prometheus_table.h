// Reads Prometheus range queries as a table with a channel for each series.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "service/base/time.h"
#include "service/net/http_client.h"
#include "service/sources/declaration.h"
#include "service/tables/table.h"

namespace lockstep {

// Both ends are included.
struct RangeQuery {
  std::vector<std::string> expressions;
  Time first;
  Time last;
  Duration step{};
};

struct PrometheusRows {
  struct Series {
    std::string stream;
    v1::Channel channel;
  };

  std::unique_ptr<Table> table;
  // For each of its columns.
  std::vector<Series> series;
  // Nothing if it has no rows.
  std::optional<Time> last;
};

// Fails with UNAVAILABLE if it may work later.
absl::StatusOr<PrometheusRows> QueryPrometheus(HttpClient& prometheus, const RangeQuery& query,
                                               const Declaration& declaration);

}  // namespace lockstep
