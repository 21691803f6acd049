// Reads a table with a column per channel and, usually, a column of times.
#pragma once

#include <memory>

#include "service/tables/csv/row_parser.h"
#include "service/tables/table.h"

namespace lockstep {

absl::StatusOr<std::unique_ptr<Table>> OpenWideTable(std::unique_ptr<RowParser> parser);

}  // namespace lockstep
