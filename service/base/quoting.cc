#include "service/base/quoting.h"

#include <absl/strings/escaping.h>
#include <unicode/utf8.h>

#include <algorithm>
#include <cstdint>
#include <format>

#include "service/base/names.h"

namespace lockstep {
namespace {

bool IsPrintable(UChar32 code) {
  const bool control = code < 0x20 || (code >= 0x7f && code <= 0x9f);
  const bool reorders = (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
  return !control && !reorders;
}

}  // namespace

std::string Printable(std::string_view text) {
  const auto* bytes = reinterpret_cast<const uint8_t*>(text.data());
  std::string printable;
  for (size_t end = 0; end < text.size();) {
    const size_t begin = end;
    UChar32 code = 0;
    U8_NEXT(bytes, end, text.size(), code);
    if (IsPrintable(code)) {
      printable += text.substr(begin, end - begin);
    } else {
      for (size_t i = begin; i < end; ++i) printable += std::format("\\x{:02x}", bytes[i]);
    }
  }
  return printable;
}

std::string Quoted(std::string_view name) {
  const std::string start(name.substr(0, kMaxNameBytes));
  return '"' + Printable(absl::Utf8SafeCEscape(start)) + '"';
}

std::string Excerpt(std::string_view text) {
  constexpr size_t kMaxBytes = 60;
  return std::format("\"{}{}\"", Printable(text.substr(0, kMaxBytes)),
                     text.size() > kMaxBytes ? "..." : "");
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

std::string AsciiEscaped(const std::string& text) { return absl::CEscape(text); }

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

}  // namespace lockstep
