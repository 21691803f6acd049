// Reads verdicts as `lockstep verdicts --json` prints them, one on each line.
#pragma once

#include <absl/status/status.h>

#include <string>

#include "lockstep/v1/config.pb.h"

namespace lockstep {

// Adds them to the config. An error names the line.
absl::Status ReadVerdicts(const std::string& path, v1::StreamConfig& config);

}  // namespace lockstep
