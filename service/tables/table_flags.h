// The flags that overrule what is worked out about a file.
#pragma once

#include <vector>

#include "service/options/flag.h"
#include "service/tables/table.h"

namespace lockstep {

std::vector<Flag> TableFlags(TableOptions& options);

}  // namespace lockstep
