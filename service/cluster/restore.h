// Copies a backup into a cluster.
#pragma once

#include <absl/status/statusor.h>

#include <filesystem>
#include <string>
#include <vector>

#include "lockstep/v1/server.pb.h"

namespace lockstep {

struct Restored {
  size_t streams = 0;
  // Those that the cluster already has, or that are damaged, each with the reason.
  std::vector<std::string> left_out;
};

// `folder` is a backup, or the data directory of a server that is stopped. Workers may be running.
absl::StatusOr<Restored> RestoreToCluster(const std::filesystem::path& folder,
                                          const v1::ClusterSettings& settings);

}  // namespace lockstep
