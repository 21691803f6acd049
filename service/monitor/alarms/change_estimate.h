// What is known of one pattern in one set of channels.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "lockstep/v1/alarm.pb.h"
#include "service/base/archive.h"
#include "service/baseline/learned_channels.h"
#include "service/monitor/alarms/naming.h"
#include "service/monitor/config.h"

namespace lockstep {

struct ChannelChange {
  uint32_t channel;
  float score;
  float weight;
  Comparison values;

  LOCKSTEP_FIELDS(ChannelChange, channel, score, weight, values)
};

struct ChangeEstimate {
  v1::Pattern pattern = v1::PATTERN_UNSPECIFIED;
  v1::Scope scope = v1::SCOPE_SPECIFIC;
  uint64_t onset = 0;
  // The log-likelihood ratio of the pattern, from the onset on.
  float strength = 0;
  float correlation = kMissing;
  float usual_correlation = 0;
  std::vector<ChannelChange> channels;  // in the scan order

  void Persist(Archive& archive) {
    archive.Version("change", 1);
    archive("pattern", pattern)("scope", scope)("onset", onset)("strength", strength)(
        "correlation", correlation)("usual_correlation", usual_correlation);
    archive.Channels("channels", channels, kMaxChannels);
    std::ranges::sort(channels, {}, &ChannelChange::channel);
  }
};

}  // namespace lockstep
