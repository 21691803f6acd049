// How the positions of a stream's channels change when some are added, retired or regrouped.
#pragma once

#include <cstdint>
#include <limits>
#include <vector>

namespace lockstep {

struct ChannelMap {
  static constexpr uint32_t kNone = std::numeric_limits<uint32_t>::max();

  std::vector<uint32_t> sources;  // the old position of each new one
  std::vector<uint32_t> targets;  // the new position of each old one
};

}  // namespace lockstep
