#include "service/monitor/peer_groups.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "service/baseline/references.h"
#include "service/calibrate/tail_kernel.h"
#include "service/stats/median.h"
#include "service/stats/normal.h"

namespace lockstep {
namespace {

// A median needs this many, to tell which is the odd one.
constexpr size_t kFewestPeers = 3;
constexpr double kMemoryRows = 4096;
constexpr double kFewestRows = 16;
constexpr float kNewcomerRows = 250;
// A spike is the member's own history's to judge, so scores are clipped and then averaged.
constexpr double kClippedScore = 24;
constexpr float kScoreRows = 16;
// Peers differ more than Gaussian noise would: as Student's t with this many degrees of freedom.
constexpr float kFreedom = 15;

}  // namespace

std::map<std::string, std::vector<uint32_t>> PeersByName(const v1::StreamConfig& config,
                                                         const ScanOrder& order) {
  std::map<std::string, std::vector<uint32_t>> by_name;
  for (uint32_t position = 0; position < order.columns().size(); ++position) {
    const std::string& name = order.ChannelAt(config, position).peers();
    if (!name.empty()) by_name[name].push_back(position);
  }
  return by_name;
}

PeerGroups::PeerGroups(const v1::StreamConfig& config, const ScanOrder& order)
    : members_(order.columns().size()) {
  for (auto& [name, members] : PeersByName(config, order)) {
    count_ += members.size();
    groups_.push_back({name, std::move(members)});
  }
}

void PeerGroups::Step(std::span<const double> values, std::vector<Breach>& breaches) {
  for (Group& group : groups_) Step(group, values, breaches);
}

void PeerGroups::Step(Group& group, std::span<const double> values, std::vector<Breach>& breaches) {
  Usual& usual = group.usual;
  const bool young = usual.rows < kFewestRows;
  scratch_.clear();
  for (const uint32_t i : group.members) {
    if (std::isnan(values[i])) continue;
    if (young) members_[i].doubt = 0;
    if (members_[i].doubt == 0) scratch_.push_back(values[i] - members_[i].accepted);
  }
  double centre = usual.level;
  double spread = std::hypot(usual.spread / kMedianAbsNormal, usual.swing / kMeanAbsNormal);
  if (scratch_.size() >= kFewestPeers) {
    centre = Median(scratch_);
    for (double& value : scratch_) value = std::abs(value - centre);
    usual.rows = std::min(usual.rows + 1, kMemoryRows);
    usual.level += (centre - usual.level) / usual.rows;
    usual.swing += (std::abs(centre - usual.level) - usual.swing) / usual.rows;
    const double distance = Median(scratch_);
    usual.spread += (distance - usual.spread) / usual.rows;
    // At a peak, peers are further apart.
    spread = std::max(usual.spread, distance) / kMedianAbsNormal;
  }
  for (const uint32_t i : group.members) {
    Member& member = members_[i];
    // The group's past says nothing of a member that has its own.
    const bool judged = scratch_.size() >= kFewestPeers || member.doubt > 0;
    if (young || !judged || !(spread > 0) || std::isnan(values[i])) continue;
    member.offset = values[i] - centre;
    const double score =
        std::clamp((member.offset - member.accepted) / spread, -kClippedScore, kClippedScore);
    member.score += (static_cast<float>(score) - member.score) / kScoreRows;
    if (std::abs(member.score) < kUsualSpreads) {
      member.doubt = std::max(member.doubt - 1 / kNewcomerRows, 0.F);
      continue;
    }
    const float surprise = (kFreedom + 1) / 2 * std::log1p(member.score * member.score / kFreedom);
    breaches.push_back({i, v1::PATTERN_APART,
                        surprise + kNormalTailNats - std::log(static_cast<float>(count_)),
                        static_cast<uint32_t>(kScoreRows), values[i], centre + member.accepted});
  }
}

void PeerGroups::Accept(std::span<const uint32_t> channels) {
  for (const uint32_t channel : channels) {
    Member& member = members_[channel];
    if (std::abs(member.score) >= kUsualSpreads) member = {0, 0, member.offset, member.offset};
  }
}

void PeerGroups::Persist(Archive& archive) {
  archive.Version("peers", 1);
  archive.PerChannel("members", members_);
  for (Group& group : groups_) {
    if (archive.Has("group " + group.name)) archive("group " + group.name, group.usual);
  }
}

}  // namespace lockstep
