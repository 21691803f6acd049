// Reads a CSV file of channel,group, with optional columns for the other fields of a Channel.
#pragma once

#include <absl/status/statusor.h>

#include <map>
#include <string>
#include <vector>

#include "lockstep/v1/config.pb.h"

namespace lockstep {

struct Groups {
  // The channels that the file lists, with its columns applied, by position in the config.
  std::map<int, v1::Channel> channels;
  // Names in the file that are not among the channels.
  std::vector<std::string> unknown_channels;
};

// Only the optional columns need a header. Fails if the file says two things about a channel, or
// names no channel at all.
absl::StatusOr<Groups> ReadGroups(const std::string& path, const v1::StreamConfig& config,
                                  const std::string& encoding);

// Gives the config's channels what the file says of them. Returns the names that are not among
// them.
absl::StatusOr<std::vector<std::string>> ApplyGroups(const std::string& path,
                                                     const std::string& encoding,
                                                     v1::StreamConfig& config);

}  // namespace lockstep
