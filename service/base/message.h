// Builds the errors and notes about a user's file.
#pragma once

#include <absl/status/status.h>

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "service/base/names.h"
#include "service/base/wording.h"

namespace lockstep {

// Puts where it happened in front of an error's message.
absl::Status ErrorAt(std::string_view place, const absl::Status& error);

// The error for a file that may be readable once it has more lines.
absl::Status TooShort(std::string_view message);
bool IsTooShort(const absl::Status& error);

// With ? for each byte that is not UTF-8, which the API cannot carry.
std::string AsUtf8(std::string_view text);
inline bool IsUtf8(std::string_view text) { return AsUtf8(text) == text; }

// A cell or a name in quotes, cut short if it is long.
std::string Excerpt(std::string_view text);

// The first few names in quotes, and how many more there are.
std::string QuoteSome(std::span<const std::string> names);

}  // namespace lockstep
