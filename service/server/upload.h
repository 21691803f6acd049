// Rows that come over HTTP as a table, as `lockstep send` would send them.
#pragma once

#include <absl/status/statusor.h>

#include <map>
#include <string>

#include "service/server/api.h"

namespace lockstep {

// The parameters are `stream` and the flags of `lockstep send`. The table is taken whole or not at
// all. It waits for the stream. `push` may say who writes it.
absl::StatusOr<v1::RowsTaken> Upload(Api& api, const Caller& caller,
                                     const std::multimap<std::string, std::string>& parameters,
                                     std::string body, v1::PushRequest push = {});

}  // namespace lockstep
