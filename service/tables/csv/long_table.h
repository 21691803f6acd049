// Reads a table whose rows must be put together: one in long form, or any with an interval.
#pragma once

#include <memory>

#include "service/tables/csv/row_parser.h"
#include "service/tables/table.h"

namespace lockstep {

// It reads the whole file, since any line may name a new channel.
absl::StatusOr<std::unique_ptr<Table>> OpenLongTable(std::unique_ptr<RowParser> parser,
                                                     const TableOptions& options);

}  // namespace lockstep
