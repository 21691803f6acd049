// Wording for input that is refused.
#pragma once

#include <absl/status/status.h>
#include <absl/strings/escaping.h>
#include <fmt/core.h>

#include <string>
#include <utility>

#include "service/monitor/config.h"

namespace lockstep {

template <typename... Args>
absl::Status Invalid(fmt::format_string<Args...> format, Args&&... args) {
  return absl::InvalidArgumentError(fmt::format(format, std::forward<Args>(args)...));
}

// A user's name for something, made safe for a message or a log line.
inline std::string Quoted(const std::string& text) {
  return '"' + absl::Utf8SafeCEscape(text.substr(0, kMaxNameBytes)) + '"';
}

}  // namespace lockstep
