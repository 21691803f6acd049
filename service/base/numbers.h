// Numbers and missing values as people write them.
#pragma once

#include <optional>
#include <string_view>

namespace lockstep {

struct NumberStyle {
  // The decimal mark: '.' or ','.
  char mark = '.';
  // Whether the other of the two may group thousands. Only safe once the mark is certain.
  bool grouped = false;
};

// Reads a bare number such as -1.5e3. The fast path of ParseNumber.
bool ParseBareNumber(std::string_view cell, char mark, double& value);

// Also takes grouped thousands, a currency or percent sign (which is dropped), a plus or a
// typographic minus, and an accountant's (brackets).
std::optional<double> ParseNumber(std::string_view cell, NumberStyle style);

// Whether the cell is a number in either style.
bool LooksLikeNumber(std::string_view cell);

// Empty, NA, N/A, NaN, null, ".", "-", #N/A and the like, in any letter case.
bool IsMissing(std::string_view cell);

}  // namespace lockstep
