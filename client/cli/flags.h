// Flags that several commands share, and the pieces that flags are made of.
#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "client/cli/command.h"
#include "service/ingest/table.h"

namespace lockstep {

std::function<absl::Status(const std::string&)> StoreIn(std::string& target);
std::function<absl::Status(const std::string&)> StoreCountIn(std::optional<uint64_t>& target);

// Each use adds to the list.
Flag ListFlag(std::string name, std::string value_name, std::string help,
              std::vector<std::string>& target);
Flag SwitchFlag(std::string name, std::string help, bool& target);
Flag JsonFlag(bool& json);
Flag IdFlag(std::string help, std::optional<uint64_t>& id, Flag::Use use = Flag::Use::kRequired);

// The flag must be there.
Flag& FlagNamed(std::vector<Flag>& flags, const std::string& name);

// The flags that overrule what is worked out about a file.
std::vector<Flag> TableFlags(TableOptions& options);

}  // namespace lockstep
