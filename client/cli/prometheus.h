// How `lockstep send` gets rows from Prometheus.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "service/base/endpoint.h"
#include "service/ingest/time_rules.h"
#include "service/options/flag.h"
#include "service/tables/table.h"

namespace lockstep {

// Lengths are in nanoseconds.
struct PrometheusOptions {
  EndpointOptions endpoint{.timeout = std::chrono::minutes(2)};
  std::vector<std::string> queries;
  int64_t since = 2 * kNanosPerDay;
  int64_t step = kNanosPerMinute;
};

std::vector<Flag> PrometheusFlags(PrometheusOptions& options);

// Gives `take` a table of the steps after `last_time` and, with `follow`, one for each later step.
absl::Status PollPrometheus(const PrometheusOptions& options, std::optional<int64_t> last_time,
                            bool follow,
                            const std::function<absl::Status(std::unique_ptr<Table>)>& take);

}  // namespace lockstep
