#include "service/ingest/message.h"

#include <algorithm>

namespace lockstep {

absl::Status ErrorAt(std::string_view place, const absl::Status& error) {
  return {error.code(), fmt::format("{}: {}", place, std::string(error.message()))};
}

std::string Excerpt(std::string_view text) {
  constexpr size_t kMaxBytes = 60;
  return fmt::format("\"{}{}\"", text.substr(0, kMaxBytes), text.size() > kMaxBytes ? "..." : "");
}

std::string QuoteSome(std::span<const std::string> names) {
  const size_t shown = std::min<size_t>(names.size(), 5);
  std::string text;
  for (const std::string& name : names.first(shown)) {
    text += (text.empty() ? "" : ", ") + Excerpt(name);
  }
  if (shown < names.size()) text += fmt::format(" and {} more", names.size() - shown);
  return text;
}

std::string Counted(uint64_t count, std::string_view noun) {
  std::string digits = std::to_string(count);
  for (size_t at = digits.size(); at > 3; at -= 3) digits.insert(at - 3, ",");
  return fmt::format("{} {}{}", digits, noun, count == 1 ? "" : "s");
}

}  // namespace lockstep
