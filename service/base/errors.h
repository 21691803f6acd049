// Errors that say where they happened, or that more input may mend.
#pragma once

#include <absl/status/status.h>

#include <string_view>

namespace lockstep {

// Puts where it happened in front of an error's message.
absl::Status ErrorAt(std::string_view place, const absl::Status& error);

// The error for a file that may be readable once it has more lines.
absl::Status TooShort(std::string_view message);
bool IsTooShort(const absl::Status& error);

}  // namespace lockstep
