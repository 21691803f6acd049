#include "service/monitor/verdicts.h"

#include <algorithm>

#include "service/base/invalid.h"
#include "service/monitor/phrases.h"

namespace lockstep {
namespace {

constexpr int kMostVerdicts = 1000;
constexpr int kMostJudgedChannels = 100;

}  // namespace

absl::Status CheckVerdicts(const v1::StreamConfig& config) {
  if (config.verdicts_size() > kMostVerdicts)
    return Invalid("a stream has at most {} verdicts", kMostVerdicts);
  for (const v1::Verdict& verdict : config.verdicts()) {
    if (verdict.kind() != v1::Verdict::KIND_NORMAL && verdict.kind() != v1::Verdict::KIND_REAL)
      return Invalid("the verdict on alarm {} must be normal or real", verdict.alarm().id());
    if (verdict.alarm().channels().empty() || verdict.alarm().channels_size() > kMostJudgedChannels)
      return Invalid("a verdict needs its alarm, with 1 to {} channels", kMostJudgedChannels);
  }
  return absl::OkStatus();
}

absl::Status WithdrawVerdict(uint64_t alarm_id, uint64_t row, v1::StreamConfig& config) {
  for (v1::Verdict& verdict : *config.mutable_verdicts()) {
    if (verdict.alarm().id() != alarm_id || verdict.has_until_row()) continue;
    verdict.set_until_row(row);
    return absl::OkStatus();
  }
  return Invalid("alarm {} has no verdict", alarm_id);
}

void AddVerdict(const v1::Verdict& verdict, uint64_t row, v1::StreamConfig& config) {
  WithdrawVerdict(verdict.alarm().id(), row, config).IgnoreError();
  v1::Verdict& added = *config.add_verdicts();
  added.set_kind(verdict.kind());
  added.set_from_row(row);
  added.mutable_alarm()->set_id(verdict.alarm().id());
  added.mutable_alarm()->set_opened_row(verdict.alarm().opened_row());
  added.mutable_alarm()->set_pattern(verdict.alarm().pattern());
  *added.mutable_alarm()->mutable_channels() =
      WithClearest(verdict.alarm(), kMostJudgedChannels).channels();
  auto& verdicts = *config.mutable_verdicts();
  const auto withdrawn = std::ranges::find_if(verdicts, &v1::Verdict::has_until_row);
  if (verdicts.size() > kMostVerdicts && withdrawn != verdicts.end()) verdicts.erase(withdrawn);
}

std::vector<JudgedChannel> JudgedChannels(const v1::StreamConfig& config, const ScanOrder& order,
                                          v1::Verdict::Kind kind) {
  std::vector<JudgedChannel> judged;
  if (config.verdicts().empty()) return judged;
  const ScanOrder::Positions positions = order.PositionsByName(config);
  for (const v1::Verdict& verdict : config.verdicts()) {
    for (const v1::NamedChannel& named : verdict.alarm().channels()) {
      const auto found = positions.find(named.name());
      if (verdict.kind() == kind && found != positions.end())
        judged.push_back({found->second, &verdict, &named});
    }
  }
  std::ranges::stable_sort(judged, {}, &JudgedChannel::channel);
  return judged;
}

}  // namespace lockstep
