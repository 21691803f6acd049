// Reads a table's next rows on another thread, while the caller works on the last.
#pragma once

#include <memory>

#include "service/tables/table.h"

namespace lockstep {

// The table must give doubles, and never wait for a writer.
std::unique_ptr<Table> ReadAhead(std::unique_ptr<Table> table);

}  // namespace lockstep
