// The status for input that is refused.
#pragma once

#include <absl/status/status.h>
#include <fmt/core.h>

#include <utility>

namespace lockstep {

template <typename... Args>
absl::Status Invalid(fmt::format_string<Args...> format, Args&&... args) {
  return absl::InvalidArgumentError(fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace lockstep
