// The server's state in Prometheus's text format.
#pragma once

#include <memory>
#include <span>
#include <string>

#include "service/server/api.h"
#include "service/server/notifier.h"

namespace lockstep {

// A caller with prefixes sees only its streams. It waits for each of them.
std::string MetricsText(Api& api, const Grant& caller,
                        std::span<const std::shared_ptr<Notifier>> notifiers);

}  // namespace lockstep
