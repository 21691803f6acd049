// A request of Prometheus remote write.
#pragma once

#include <absl/status/status.h>

#include <map>
#include <string>

#include "service/server/api.h"

namespace lockstep {

// The parameters are `stream`, the label rules, and the settings for a stream that is created. It
// waits for the streams. It fails with UNAVAILABLE if the request should be sent again, and with
// OUT_OF_RANGE if some samples were left out and the others taken.
absl::Status AnswerRemoteWrite(Api& api, const Caller& caller,
                               const std::multimap<std::string, std::string>& parameters,
                               const std::string& body);

}  // namespace lockstep
