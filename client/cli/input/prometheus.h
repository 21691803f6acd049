// How `lockstep send` gets rows from Prometheus.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "service/base/time.h"
#include "service/net/http_client.h"
#include "service/options/flag.h"
#include "service/tables/table.h"

namespace lockstep::cli {

struct PrometheusOptions {
  HttpClientOptions http{.timeout = std::chrono::minutes(2)};
  std::vector<std::string> queries;
  Duration since = 48h;
  Duration step = 1min;
};

std::vector<Flag> PrometheusFlags(PrometheusOptions& options);

// Gives `take` a table of the steps after `last_time` and, with `follow`, one for each later step.
absl::Status PollPrometheus(const PrometheusOptions& options, std::optional<Time> last_time,
                            bool follow,
                            const std::function<absl::Status(std::unique_ptr<Table>)>& take);

}  // namespace lockstep::cli
