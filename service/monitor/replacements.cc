#include "service/monitor/replacements.h"

#include <cmath>
#include <utility>

#include "service/monitor/peer_groups.h"

namespace lockstep {
namespace {

// Those that first report within a stream's first rows were there from the start.
constexpr uint64_t kFoundingRows = 50;
// A pump that was added long ago is no excuse for one that stops today.
constexpr uint64_t kSpareRows = 4096;

}  // namespace

Replacements::Replacements(const v1::StreamConfig& config, const ScanOrder& order)
    : members_(order.columns().size()) {
  for (auto& [name, members] : PeersByName(config, order)) {
    group_of_.resize(members_.size(), -1);
    for (const uint32_t i : members) group_of_[i] = static_cast<int32_t>(groups_.size());
    groups_.push_back(std::move(members));
  }
}

void Replacements::Step(std::span<const double> values, uint64_t row, float threshold,
                        std::vector<Breach>& breaches) {
  if (groups_.empty()) return;
  for (size_t i = 0; i < members_.size(); ++i) {
    if (std::isnan(values[i])) continue;
    Member& member = members_[i];
    member.replaced = 0;
    if (std::exchange(member.seen, 1) == 0 && row > kFoundingRows)
      member.spare_until = row + kSpareRows;
  }
  std::erase_if(breaches, [&](const Breach& breach) {
    if (breach.pattern != v1::PATTERN_SILENT || group_of_[breach.channel] < 0) return false;
    return members_[breach.channel].replaced != 0 ||
           (breach.surprise > threshold && Replace(breach.channel, values, row));
  });
}

bool Replacements::Replace(uint32_t channel, std::span<const double> values, uint64_t row) {
  for (const uint32_t i : groups_[group_of_[channel]]) {
    if (members_[i].spare_until < row || (i != channel && std::isnan(values[i]))) continue;
    members_[i].spare_until = 0;
    members_[channel].replaced = 1;
    return true;
  }
  return false;
}

void Replacements::TakeAllAsKnown() {
  for (Member& member : members_) member.seen = 1;
}

void Replacements::Persist(Archive& archive) {
  archive.Version("replacements", 1);
  // Without peers nothing was noted, and a channel that is given peers later is no newcomer.
  if (groups_.empty() && !archive.restoring()) TakeAllAsKnown();
  archive.PerChannel("members", members_);
}

}  // namespace lockstep
