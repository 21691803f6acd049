// What people have said of a stream's alarms.
#pragma once

#include <absl/status/status.h>

#include <cstdint>
#include <vector>

#include "lockstep/v1/config.pb.h"
#include "service/monitor/scan_order.h"

namespace lockstep {

inline bool IsInForce(const v1::Verdict& verdict, uint64_t row) {
  return verdict.from_row() <= row && (!verdict.has_until_row() || row < verdict.until_row());
}

absl::Status CheckVerdicts(const v1::StreamConfig& config);

// These take effect on `row`, the stream's next. The first fails if there is none to withdraw.
absl::Status WithdrawVerdict(uint64_t alarm_id, uint64_t row, v1::StreamConfig& config);
void AddVerdict(const v1::Verdict& verdict, uint64_t row, v1::StreamConfig& config);

// One channel of an alarm that has a verdict. It points into the config.
struct JudgedChannel {
  uint32_t channel;
  const v1::Verdict* verdict;
  const v1::NamedChannel* named;
};

// In the scan order.
std::vector<JudgedChannel> JudgedChannels(const v1::StreamConfig& config, const ScanOrder& order,
                                          v1::Verdict::Kind kind);

}  // namespace lockstep
