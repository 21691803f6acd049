// Gives an array the names and times that .npy has no place for.
#pragma once

#include <absl/status/statusor.h>

#include <memory>
#include <string>

#include "service/tables/table.h"

namespace lockstep::cli {

// The file of names has one on each line. That of times is a .npy of datetime64[ns], in UTC.
// Either path may be empty.
absl::StatusOr<std::unique_ptr<Table>> Labelled(std::unique_ptr<Table> table,
                                                const std::string& names_path,
                                                const std::string& times_path);

}  // namespace lockstep::cli
