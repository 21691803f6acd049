#include "service/base/numbers.h"

#include <absl/strings/ascii.h>
#include <fast_float/fast_float.h>

#include <algorithm>
#include <array>
#include <string>

namespace lockstep {
namespace {

constexpr size_t kMaxNumberBytes = 400;

constexpr auto kMissingSpellings = std::to_array<std::string_view>(
    {"",      "na",     "n/a",     "n.a.",      "nan",     "nat",  "null", "(null)",
     "none",  "nil",    "missing", "undefined", "<na>",    "\\n",  ".",    "..",
     "-",     "--",     "–",       "—",         "?",       "#n/a", "#na",  "#div/0!",
     "#num!", "#null!", "#ref!",   "#value!",   "#n/a n/a"});

// Spaces of three widths, and apostrophes.
constexpr auto kGroupMarks = std::to_array<std::string_view>({" ", "\u00a0", "\u202f", "'", "’"});
constexpr auto kSymbols =
    std::to_array<std::string_view>({"$", "€", "£", "¥", "%", " ", "\u00a0", "\u202f"});

bool DropPrefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

void DropSymbols(std::string_view& text) {
  for (const std::string_view symbol : kSymbols) {
    DropPrefix(text, symbol);
    if (text.ends_with(symbol)) text.remove_suffix(symbol.size());
  }
}

// Returns -1 or 1.
double DropSign(std::string_view& text) {
  if (text.starts_with('(') && text.ends_with(')')) {
    text = text.substr(1, text.size() - 2);
    return -1;
  }
  if (DropPrefix(text, "-") || DropPrefix(text, "\u2212")) return -1;
  DropPrefix(text, "+");
  return 1;
}

size_t LeadingDigits(std::string_view text) {
  return std::ranges::find_if_not(text, absl::ascii_isdigit) - text.begin();
}

// Drops the marks between groups of three digits. Any other mark stays, and spoils the number.
std::string Ungrouped(std::string_view text, NumberStyle style) {
  const size_t first = LeadingDigits(text);
  if (first == 0 || first > 3 || text.front() == '0') return std::string(text);
  std::string digits(text.substr(0, first));
  text.remove_prefix(first);
  while (true) {
    std::string_view rest = text;
    const auto drop = [&rest](std::string_view mark) { return DropPrefix(rest, mark); };
    const bool marked = (style.grouped && drop(style.mark == '.' ? "," : ".")) ||
                        std::ranges::any_of(kGroupMarks, drop);
    if (!marked || LeadingDigits(rest) != 3) return digits.append(text);
    digits += rest.substr(0, 3);
    text = rest.substr(3);
  }
}

}  // namespace

// Flattened, because most of the time spent on a file of long numbers is spent here.
[[gnu::flatten]] bool ParseBareNumber(std::string_view cell, char mark, double& value) {
  const char* end = cell.end();
  const auto result = fast_float::from_chars_advanced(
      cell.begin(), end, value, fast_float::parse_options(fast_float::chars_format::general, mark));
  return result.ec == std::errc() && result.ptr == end;
}

std::optional<double> ParseNumber(std::string_view cell, NumberStyle style) {
  double value = 0;
  if (ParseBareNumber(cell, style.mark, value)) return value;
  if (cell.size() > kMaxNumberBytes) return std::nullopt;
  DropSymbols(cell);
  const double sign = DropSign(cell);
  DropSymbols(cell);
  if (cell.starts_with('-') || !ParseBareNumber(Ungrouped(cell, style), style.mark, value)) {
    return std::nullopt;
  }
  return sign * value;
}

bool LooksLikeNumber(std::string_view cell) {
  return ParseNumber(cell, {'.', true}) || ParseNumber(cell, {',', true});
}

bool IsMissing(std::string_view cell) {
  // No spelling ends in a digit.
  if (!cell.empty() && absl::ascii_isdigit(cell.back())) return false;
  return std::ranges::any_of(kMissingSpellings, [cell](std::string_view spelling) {
    return std::ranges::equal(cell, spelling, {}, absl::ascii_tolower);
  });
}

}  // namespace lockstep
