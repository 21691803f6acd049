// The receiving end of Prometheus remote write 1.0.
#pragma once

#include <absl/status/statusor.h>

#include <cstddef>
#include <string>

#include "service/sources/declaration.h"
#include "service/sources/host.h"

namespace lockstep {

// Prometheus's own default between scrapes.
inline constexpr std::chrono::seconds kDefaultWriteInterval{60};

// The size of a request once it is unpacked.
absl::StatusOr<size_t> UnpackedBytes(const std::string& body);

// Returns once its samples are stored, or have been told as left out.
absl::Status TakeRemoteWrite(const Declaration& declaration, SourceHost& host,
                             const std::string& body);

}  // namespace lockstep
