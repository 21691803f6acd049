// Wording for input that is refused.
#pragma once

#include <absl/strings/escaping.h>

#include <string>

#include "service/monitor/config.h"
#include "service/stats/invalid.h"

namespace lockstep {

// A user's name for something, made safe for a message or a log line.
inline std::string Quoted(const std::string& text) {
  return '"' + absl::Utf8SafeCEscape(text.substr(0, kMaxNameBytes)) + '"';
}

inline absl::Status CheckStreamName(const std::string& name) {
  if (!name.empty() && name.size() <= kMaxNameBytes) return absl::OkStatus();
  return Invalid("a stream's name must have 1 to {} bytes, not {}", kMaxNameBytes, name.size());
}

}  // namespace lockstep
