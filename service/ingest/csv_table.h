// Reads CSV with a column per channel and, usually, a column of times.
#pragma once

#include <memory>

#include "service/ingest/input.h"
#include "service/ingest/table.h"

namespace lockstep {

absl::StatusOr<std::unique_ptr<Table>> OpenCsvTable(Input input, const TableOptions& options);

}  // namespace lockstep
