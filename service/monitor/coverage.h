// Which channels and groups are named by any of the silences, or maintenance periods, in force.
#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "service/monitor/config.h"

namespace lockstep {

// Each name is counted, so that the start or end of one costs nothing for the others.
class Coverage {
 public:
  // `change` is 1 at its start and -1 at its end. With no names, it covers the whole stream.
  void Count(const auto& scope, int change) {
    if (scope.channels().empty() && scope.groups().empty()) whole_stream_ += change;
    for (const std::string& name : scope.channels()) Count(channels_, name, change);
    for (const std::string& name : scope.groups()) Count(groups_, name, change);
  }

  bool whole_stream() const { return whole_stream_ > 0; }
  bool HasChannel(std::string_view name) const { return channels_.contains(name); }
  // Or one of its parents.
  bool HasGroup(std::string_view group) const {
    return !groups_.empty() &&
           std::ranges::any_of(GroupAndParents(group),
                               [&](std::string_view path) { return groups_.contains(path); });
  }

 private:
  using Counts = std::map<std::string, int, std::less<>>;

  static void Count(Counts& counts, const std::string& name, int change) {
    counts[name] += change;
    if (counts[name] == 0) counts.erase(name);
  }

  int whole_stream_ = 0;
  Counts channels_;
  Counts groups_;
};

}  // namespace lockstep
