#include "service/net/url.h"

#include <absl/strings/ascii.h>
#include <unicode/utf8.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <format>
#include <optional>
#include <ranges>
#include <set>

namespace lockstep {
namespace {

// Takes the prefix and that many hexadecimal digits from the front of the text, or takes nothing.
std::optional<uint32_t> TakeEscape(std::string_view& text, std::string_view prefix, size_t digits) {
  const size_t size = prefix.size() + digits;
  if (!text.starts_with(prefix) || text.size() < size) return std::nullopt;
  uint32_t code = 0;
  if (std::from_chars(text.data() + prefix.size(), text.data() + size, code, 16).ptr !=
      text.data() + size)
    return std::nullopt;
  text.remove_prefix(size);
  return code;
}

void AppendUtf8(uint32_t code, std::string& text) {
  std::array<uint8_t, U8_MAX_LENGTH> bytes{};
  size_t size = 0;
  if (!U_IS_SURROGATE(code)) U8_APPEND_UNSAFE(bytes, size, code);
  text.append(bytes.begin(), bytes.begin() + size);
}

std::string FormDecoded(std::string_view text) {
  std::string spaced(text);
  std::ranges::replace(spaced, '+', ' ');
  return UrlDecoded(spaced);
}

}  // namespace

std::string UrlEncoded(std::string_view text) {
  constexpr std::string_view kUnreserved = "-_.!~*'()";
  std::string encoded;
  for (const char c : text) {
    if (absl::ascii_isalnum(c) || kUnreserved.contains(c)) {
      encoded += c;
    } else {
      encoded += std::format("%{:02X}", static_cast<uint8_t>(c));
    }
  }
  return encoded;
}

std::string UrlDecoded(std::string_view text) {
  std::string decoded;
  while (!text.empty()) {
    if (const auto byte = TakeEscape(text, "%", 2)) {
      decoded += static_cast<char>(*byte);
    } else if (const auto code = TakeEscape(text, "%u", 4)) {
      AppendUtf8(*code, decoded);
    } else {
      decoded += text.front();
      text.remove_prefix(1);
    }
  }
  return decoded;
}

std::multimap<std::string, std::string> QueryParameters(std::string_view target) {
  std::multimap<std::string, std::string> parameters;
  if (!target.contains('?')) return parameters;
  std::set<std::string_view> seen;
  for (const auto part : std::views::split(target.substr(target.find('?') + 1), '&')) {
    const std::string_view parameter(part);
    if (parameter.empty() || !seen.insert(parameter).second) continue;
    const std::string_view key = parameter.substr(0, parameter.find('='));
    parameters.emplace(FormDecoded(key),
                       FormDecoded(parameter.substr(std::min(key.size() + 1, parameter.size()))));
  }
  return parameters;
}

}  // namespace lockstep
