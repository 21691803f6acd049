// Builds the errors and notes about a user's file.
#pragma once

#include <absl/status/status.h>
#include <fmt/core.h>

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "service/monitor/refusal.h"

namespace lockstep {

// Puts where it happened in front of an error's message.
absl::Status ErrorAt(std::string_view place, const absl::Status& error);

// A cell or a name in quotes, cut short if it is long.
std::string Excerpt(std::string_view text);

// The first few names in quotes, and how many more there are.
std::string QuoteSome(std::span<const std::string> names);

// "1 row", "2,500 rows".
std::string Counted(uint64_t count, std::string_view noun);

}  // namespace lockstep
