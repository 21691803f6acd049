// A time as it is given in a flag.
#pragma once

#include <absl/status/statusor.h>

#include <string>

#include "service/base/time.h"

namespace lockstep::cli {

Time ThisSecond();
// "now", a time in the stream's zone, or a duration after `base`.
absl::StatusOr<Time> ParseMoment(const std::string& text, Time base, const std::string& zone);

}  // namespace lockstep::cli
