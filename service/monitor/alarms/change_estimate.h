// What is known of one pattern in one set of channels.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "lockstep/v1/alarm.pb.h"
#include "service/base/archive.h"
#include "service/monitor/alarms/naming.h"
#include "service/monitor/config.h"

namespace lockstep {

struct ChangeEstimate {
  v1::Pattern pattern = v1::PATTERN_UNSPECIFIED;
  v1::Scope scope = v1::SCOPE_SPECIFIC;
  uint64_t onset = 0;
  // The log-likelihood ratio of the pattern, from the onset on.
  float strength = 0;
  std::vector<Named> channels;  // in the scan order

  void Persist(Archive& archive) {
    archive.Version("change", 1);
    archive("pattern", pattern)("scope", scope)("onset", onset)("strength", strength);
    archive.Channels("channels", channels, kMaxChannels);
    std::ranges::sort(channels, {}, &Named::channel);
  }
};

}  // namespace lockstep
