#include "service/base/wording.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <format>

namespace lockstep {

std::string Counted(uint64_t count, std::string_view noun) {
  std::string digits = std::to_string(count);
  for (size_t at = digits.size(); at > 3; at -= 3) digits.insert(at - 3, 1, ',');
  return std::format("{} {}{}", digits, noun, count == 1 ? "" : "s");
}

std::string NumberText(double number) {
  const bool plain = number == 0 || (std::abs(number) >= 1e-4 && std::abs(number) < 1e16);
  std::array<char, 32> text{};
  const auto format = plain ? std::chars_format::fixed : std::chars_format::scientific;
  return {text.data(), std::to_chars(text.data(), text.data() + text.size(), number, format).ptr};
}

std::string Words(const std::string& enum_name, std::string_view prefix) {
  if (!enum_name.starts_with(prefix)) return "unknown";
  std::string words = absl::AsciiStrToLower(enum_name.substr(prefix.size()));
  std::ranges::replace(words, '_', ' ');
  return words;
}

int DigitsToCompare(double one, double other) {
  const double shared = std::log10(std::abs(one / (one - other)));
  return std::isfinite(shared) ? std::clamp(static_cast<int>(shared) + 3, 5, 17) : 5;
}

std::string Shortened(std::string text, size_t bytes) {
  if (text.size() <= bytes) return text;
  size_t end = bytes - 3;
  while (end > 0 && (static_cast<unsigned char>(text[end]) & 0xC0U) == 0x80) --end;
  return text.substr(0, end) + "...";
}

}  // namespace lockstep
