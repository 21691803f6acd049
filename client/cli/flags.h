// Flags that several commands share.
#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "client/cli/command.h"
#include "service/tables/table_flags.h"

namespace lockstep::cli {

inline constexpr char kFileHelp[] =
    "A table as CSV, TSV, JSON Lines, .xlsx or .npy, perhaps gzipped; - is standard input.";

Flag JsonFlag(bool& json);
Flag IdFlag(std::string help, std::optional<uint64_t>& id, Flag::Use use = Flag::Use::kRequired);

Flag NoteFlag(std::string& note);
Flag TokenNameFlag(std::string& name);

// The flag must be there.
Flag& FlagNamed(std::vector<Flag>& flags, const std::string& name);

}  // namespace lockstep::cli
