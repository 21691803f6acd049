#include "service/ingest/flag.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>

#include <algorithm>
#include <cmath>
#include <optional>

#include "service/ingest/message.h"
#include "service/ingest/numbers.h"

namespace lockstep {

absl::StatusOr<uint64_t> ParseCount(const std::string& text) {
  constexpr double kLargest = 1e15;
  std::string grouped = text;
  std::ranges::replace(grouped, '_', ',');
  const std::optional<double> number = ParseNumber(grouped, {.mark = '.', .grouped = true});
  if (!number || !(*number >= 0 && *number <= kLargest) || *number != std::floor(*number)) {
    return Invalid("expected a whole number, not {}", Excerpt(text));
  }
  return static_cast<uint64_t>(*number);
}

absl::StatusOr<size_t> ParseChoice(const std::string& text,
                                   const std::vector<std::string>& choices) {
  std::string spelling = absl::AsciiStrToLower(text);
  std::ranges::replace(spelling, '_', '-');
  const auto found = std::ranges::find(choices, spelling);
  if (found == choices.end()) {
    return Invalid("expected one of {}, not {}", absl::StrJoin(choices, ", "), Excerpt(text));
  }
  return found - choices.begin();
}

}  // namespace lockstep
