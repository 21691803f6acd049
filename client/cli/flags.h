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

// A whole number, which may be written 10000, 10,000, 10_000 or 1e4.
absl::StatusOr<uint64_t> ParseCount(const std::string& text);

// The position of `text` among the lower-case `choices`, in any letter case.
absl::StatusOr<size_t> ParseChoice(const std::string& text,
                                   const std::vector<std::string>& choices);

// Each use adds to the list.
Flag ListFlag(std::string name, std::string value_name, std::string help,
              std::vector<std::string>& target);
Flag SwitchFlag(std::string name, std::string help, bool& target);
Flag JsonFlag(bool& json);
Flag IdFlag(std::string help, std::optional<uint64_t>& id, Flag::Use use = Flag::Use::kRequired);
// Also sets `address` to the default.
Flag ServerFlag(std::string& address);

// The flag must be there.
Flag& FlagNamed(std::vector<Flag>& flags, const std::string& name);

// The flags that overrule what is worked out about a file.
std::vector<Flag> TableFlags(TableOptions& options);

}  // namespace lockstep
