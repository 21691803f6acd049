// The names that users give to streams, channels and groups.
#pragma once

#include <absl/strings/escaping.h>

#include <string>

#include "service/base/invalid.h"

namespace lockstep {

inline constexpr size_t kMaxNameBytes = 256;

// A user's name for something, made safe for a message or a log line.
inline std::string Quoted(const std::string& text) {
  return '"' + absl::Utf8SafeCEscape(text.substr(0, kMaxNameBytes)) + '"';
}

inline absl::Status CheckStreamName(const std::string& name) {
  if (!name.empty() && name.size() <= kMaxNameBytes) return absl::OkStatus();
  return Invalid("a stream's name must have 1 to {} bytes, not {}", kMaxNameBytes, name.size());
}

}  // namespace lockstep
