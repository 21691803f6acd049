#include "service/base/wording.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <format>

namespace lockstep {

std::string Counted(uint64_t count, std::string_view noun) {
  std::string digits = std::to_string(count);
  for (size_t at = digits.size(); at > 3; at -= 3) digits.insert(at - 3, 1, ',');
  return std::format("{} {}{}", digits, noun, count == 1 ? "" : "s");
}

std::string Words(const std::string& enum_name, std::string_view prefix) {
  if (!enum_name.starts_with(prefix)) return "unknown";
  std::string words = absl::AsciiStrToLower(enum_name.substr(prefix.size()));
  std::ranges::replace(words, '_', ' ');
  return words;
}

}  // namespace lockstep
