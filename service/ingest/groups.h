// Reads a CSV file of channel,group.
#pragma once

#include <absl/status/statusor.h>

#include <string>
#include <vector>

namespace lockstep {

struct Groups {
  // One per channel; empty for a channel that the file gives no group.
  std::vector<std::string> of_channel;
  // Names in the file that are not among the channels.
  std::vector<std::string> unknown_channels;
};

// The header is optional. Fails if the file gives a channel two groups, or names no channel at all.
absl::StatusOr<Groups> ReadGroups(const std::string& path, const std::vector<std::string>& channels,
                                  const std::string& encoding);

}  // namespace lockstep
