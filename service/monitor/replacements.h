// Peers that come and go, as pods do. Each newcomer to a group may take the place of one member,
// itself included, whose silence then raises nothing.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "lockstep/v1/config.pb.h"
#include "service/base/archive.h"
#include "service/baseline/breach.h"
#include "service/monitor/scan_order.h"

namespace lockstep {

class Replacements {
 public:
  Replacements(const v1::StreamConfig& config, const ScanOrder& order);

  // Takes a row, and removes the breaches of members that have been replaced.
  void Step(std::span<const double> values, uint64_t row, float threshold,
            std::vector<Breach>& breaches);
  // For a state that was saved without this part.
  void TakeAllAsKnown();

  void Persist(Archive& archive);

 private:
  struct Member {
    // Up to this row it may take another's place. 0 once it has, or if it is no newcomer.
    uint64_t spare_until = 0;
    uint8_t seen = 0;
    uint8_t replaced = 0;

    LOCKSTEP_FIELDS(Member, spare_until, seen, replaced)
  };

  bool Replace(uint32_t channel, std::span<const double> values, uint64_t row);

  std::vector<std::vector<uint32_t>> groups_;
  // Per channel, or empty in a stream without peers.
  std::vector<int32_t> group_of_;
  std::vector<Member> members_;  // per channel
};

}  // namespace lockstep
