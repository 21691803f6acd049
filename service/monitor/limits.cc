#include "service/monitor/limits.h"

#include <algorithm>
#include <cmath>

namespace lockstep {

Limits::Limits(const v1::StreamConfig& config, const ScanOrder& order) {
  for (uint32_t position = 0; position < order.columns().size(); ++position) {
    const v1::Channel& channel = order.ChannelAt(config, position);
    if (!channel.has_lowest() && !channel.has_highest()) continue;
    ranges_.push_back({position, channel.has_lowest() ? channel.lowest() : -HUGE_VAL,
                       channel.has_highest() ? channel.highest() : HUGE_VAL});
  }
  for (const JudgedChannel& one : JudgedChannels(config, order, v1::Verdict::KIND_REAL)) {
    if (one.named->has_fault_level()) faults_.push_back(one);
  }
}

void Limits::Check(const Baseline& baseline, uint64_t row, std::vector<Breach>& breaches) const {
  for (const auto& [channel, lowest, highest] : ranges_) {
    const double value = baseline.values()[channel];
    if (value < lowest || value > highest)
      breaches.push_back(
          {channel, v1::PATTERN_LIMIT, kCertain, 1, value, value < lowest ? lowest : highest});
  }
  for (const auto& [channel, verdict, named] : faults_) {
    const double value = baseline.values()[channel];
    const double cycles = baseline.Read(channel, 0).cycles;
    const double past = value - (std::isnan(cycles) ? 0 : cycles) - named->fault_level();
    if (IsInForce(*verdict, row) && past * named->largest_shift() > 0)
      breaches.push_back({channel, v1::PATTERN_KNOWN_FAULT, kCertain, 1, value, named->expected()});
  }
}

}  // namespace lockstep
