// The server's state in Prometheus's text format.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "service/notify/notifier.h"
#include "service/server/api.h"

namespace lockstep {

// A name that ends in _total is a counter's.
struct MetricSample {
  std::string name;
  std::string help;
  uint64_t value;
};

// What there is to tell besides what the Api knows.
struct MetricSources {
  std::function<std::vector<std::shared_ptr<Notifier>>()> notifiers;
  std::function<std::vector<MetricSample>()> cluster_metrics = [] {
    return std::vector<MetricSample>();
  };
};

// A caller with prefixes sees only its streams. It waits for each of them.
std::string MetricsText(Api& api, const Grant& caller, const MetricSources& sources);

}  // namespace lockstep
