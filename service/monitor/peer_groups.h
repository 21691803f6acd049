// Channels that people have said are alike, and those of them that are not.
//
// A member is compared with the median of the others on the same row, in the spread that they
// usually have about it. While too few have been there long, the group's own past stands in.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "lockstep/v1/config.pb.h"
#include "service/base/archive.h"
#include "service/baseline/breach.h"
#include "service/monitor/scan_order.h"

namespace lockstep {

// The positions of each group's members, by its name.
std::map<std::string, std::vector<uint32_t>> PeersByName(const v1::StreamConfig& config,
                                                         const ScanOrder& order);

class PeerGroups {
 public:
  PeerGroups(const v1::StreamConfig& config, const ScanOrder& order);

  // Takes a row of transformed values.
  void Step(std::span<const double> values, std::vector<Breach>& breaches);
  // Takes where these channels now stand as normal.
  void Accept(std::span<const uint32_t> channels);

  void Persist(Archive& archive);

 private:
  struct Usual {
    double rows = 0;
    double level = 0;   // of the median
    double swing = 0;   // its mean distance from that
    double spread = 0;  // the members' median distance from it

    LOCKSTEP_FIELDS(Usual, rows, level, swing, spread)
  };
  struct Group {
    std::string name;
    std::vector<uint32_t> members;
    Usual usual;
  };
  struct Member {
    float doubt = 1;    // 1 for a newcomer, falling to 0 while it keeps to the group
    float score = 0;    // the moving average of its standard score
    double offset = 0;  // from the group, on the last row
    double accepted = 0;

    LOCKSTEP_FIELDS(Member, doubt, score, offset, accepted)
  };

  void Step(Group& group, std::span<const double> values, std::vector<Breach>& breaches);

  std::vector<Group> groups_;
  std::vector<Member> members_;  // per channel
  size_t count_ = 0;             // that are in a group
  std::vector<double> scratch_;
};

}  // namespace lockstep
