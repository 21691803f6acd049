// The layout that descriptions share.
#pragma once

#include <format>
#include <iterator>
#include <string>
#include <string_view>

#include "lockstep/v1/vector.pb.h"

namespace lockstep::cli {

// An indented line with its value in a column.
std::string Field(std::string_view label, std::string_view value);

// As many items as fit on a line.
template <typename Items, typename ToText>
std::string Listed(const Items& items, ToText to_text, int64_t unlisted = 0) {
  constexpr size_t kWidth = 68;
  std::string list;
  int shown = 0;
  for (const auto& item : items) {
    const std::string& text = to_text(item);
    if (shown > 0 && list.size() + text.size() > kWidth) break;
    list += (shown++ > 0 ? ", " : "") + text;
  }
  if (const int64_t more = std::ssize(items) + unlisted - shown; more > 0)
    list += std::format(" and {} more", more);
  return list;
}

// "90 seconds", "2.5 hours", "7 days".
std::string LengthText(double seconds);

// TEST_KIND_LOCAL_SUM gives "local-sum".
std::string TestName(v1::TestKind test);

}  // namespace lockstep::cli
