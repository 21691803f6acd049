// The streams that a token or a notification target is about.
#pragma once

#include <algorithm>
#include <ranges>
#include <string>
#include <vector>

namespace lockstep {

class NameFilter {
 public:
  // With no prefixes, it matches every name.
  explicit NameFilter(const std::ranges::range auto& prefixes)
      : prefixes_(prefixes.begin(), prefixes.end()) {}

  bool Matches(const std::string& stream) const {
    return prefixes_.empty() || std::ranges::any_of(prefixes_, [&](const std::string& prefix) {
             return stream.starts_with(prefix);
           });
  }

 private:
  std::vector<std::string> prefixes_;
};

}  // namespace lockstep
