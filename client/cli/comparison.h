// `lockstep scan --compare`: what each of several false-alarm settings makes of one file.
#pragma once

#include <absl/status/status.h>

#include <string>

#include "client/cli/input/source.h"

namespace lockstep::cli {

// Prints a line per setting. `events_path` may be empty.
absl::Status CompareSettings(const SourceOptions& options, const std::string& events_path,
                             bool csv);

}  // namespace lockstep::cli
