// The status for input that is refused.
#pragma once

#include <absl/status/status.h>

#include <format>
#include <string_view>

namespace lockstep {

// Out of line, because std::format adds seconds to each file that instantiates it.
absl::Status InvalidWith(std::string_view format, std::format_args args);

template <typename... Args>
absl::Status Invalid(std::format_string<Args...> format, Args&&... args) {
  return InvalidWith(format.get(), std::make_format_args(args...));
}

}  // namespace lockstep
