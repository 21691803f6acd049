// Files that continue each other, as one table.
#pragma once

#include <absl/status/statusor.h>

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "service/tables/table.h"

namespace lockstep::cli {

using TableOpener = std::function<absl::StatusOr<std::unique_ptr<Table>>(const std::string& path)>;

// In the order of their first times, or else as given. A channel is missing where a file lacks it,
// and rows no later than those before are skipped. One file is open at a time.
absl::StatusOr<std::unique_ptr<Table>> JoinTables(const std::vector<std::string>& paths,
                                                  TableOpener open);

}  // namespace lockstep::cli
