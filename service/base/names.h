// The names that users give to streams, channels and groups.
#pragma once

#include <string>
#include <string_view>

#include "service/base/invalid.h"
#include "service/base/quoting.h"

namespace lockstep {

inline constexpr size_t kMaxNameBytes = 256;

inline absl::Status CheckStreamName(const std::string& name) {
  if (!name.empty() && name.size() <= kMaxNameBytes) return absl::OkStatus();
  return Invalid("a stream's name must have 1 to {} bytes, not {}", kMaxNameBytes, name.size());
}

}  // namespace lockstep
