// The files that `test`, `select` and `plan` read.
#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "client/cli/command.h"
#include "service/tables/table.h"

namespace lockstep::cli {

struct VectorFile {
  std::string path;
  std::string column;
  TableOptions table;
};

// FILE, --column and the flags on reading CSV.
std::vector<Flag> VectorFileFlags(VectorFile& file);

// Hands over the chosen or only column as one vector, or else each row as one. Stops at the first
// error. Errors of reading name the file.
absl::Status ReadVectors(const VectorFile& file,
                         const std::function<absl::Status(std::span<const double>)>& take);

// Indices such as "3,4,9", "3 4 9" or "32x32".
absl::StatusOr<std::vector<uint32_t>> ParseIndices(std::string_view text);

// One set of indices per line.
absl::StatusOr<std::vector<std::vector<uint32_t>>> ReadIndexSets(const std::string& path);

}  // namespace lockstep::cli
