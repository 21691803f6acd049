#include "service/base/message.h"

#include <unicode/utf8.h>

#include <algorithm>
#include <format>

namespace lockstep {

absl::Status ErrorAt(std::string_view place, const absl::Status& error) {
  return {error.code(), std::format("{}: {}", place, std::string(error.message()))};
}

absl::Status TooShort(std::string_view message) {
  return absl::OutOfRangeError(std::string(message));
}
bool IsTooShort(const absl::Status& error) { return absl::IsOutOfRange(error); }

std::string AsUtf8(std::string_view text) {
  std::string mended(text);
  const auto* bytes = reinterpret_cast<const uint8_t*>(text.data());
  for (size_t begin = 0, end = 0; end < text.size(); begin = end) {
    UChar32 code = 0;
    U8_NEXT(bytes, end, text.size(), code);
    if (code < 0) mended.replace(begin, end - begin, end - begin, '?');
  }
  return mended;
}

std::string Excerpt(std::string_view text) {
  constexpr size_t kMaxBytes = 60;
  return std::format("\"{}{}\"", text.substr(0, kMaxBytes), text.size() > kMaxBytes ? "..." : "");
}

std::string QuoteSome(std::span<const std::string> names) {
  const size_t shown = std::min<size_t>(names.size(), 5);
  std::string text;
  for (const std::string& name : names.first(shown)) {
    text += (text.empty() ? "" : ", ") + Excerpt(name);
  }
  if (shown < names.size()) text += std::format(" and {} more", names.size() - shown);
  return text;
}

}  // namespace lockstep
