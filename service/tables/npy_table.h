// Reads NumPy's .npy format: an array of rows by channels, named "0", "1", ...
#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "service/tables/input.h"
#include "service/tables/table.h"

namespace lockstep {

inline constexpr std::string_view kNpySignature = "\x93NUMPY";

absl::StatusOr<std::unique_ptr<Table>> OpenNpyTable(Input input);

// A vector of datetime64[ns].
absl::StatusOr<std::vector<int64_t>> ReadNpyTimes(Input& input);

}  // namespace lockstep
