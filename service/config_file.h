// The YAML file that --config names.
#pragma once

#include <absl/status/statusor.h>

#include <string>
#include <vector>

#include "service/daemon.h"
#include "service/options/flag.h"

namespace lockstep {

// The flags of lockstepd, which are also the file's keys.
std::vector<Flag> ServerFlags(ServerOptions& options);

// An error names the file, the line and the key.
absl::StatusOr<ServerOptions> ReadConfigFile(const std::string& path);

}  // namespace lockstep
