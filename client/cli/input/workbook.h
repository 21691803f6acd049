// Reads .xlsx workbooks, with libzip and pugixml. Debian's liborcus finds no cells in those that
// openpyxl and pandas write.
#pragma once

#include <absl/status/statusor.h>

#include <string>

namespace lockstep::cli {

bool IsZip(const std::string& path);

// A sheet as CSV, a line for each of its rows. Without a name, only one sheet may hold a table.
absl::StatusOr<std::string> ReadSheet(const std::string& path, const std::string& name);

}  // namespace lockstep::cli
