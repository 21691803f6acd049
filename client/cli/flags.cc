#include "client/cli/flags.h"

#include <algorithm>
#include <optional>
#include <utility>

namespace lockstep::cli {
Flag JsonFlag(bool& json) {
  return SwitchFlag("--json", "Print the API's messages as JSON, one per line.", json);
}

Flag IdFlag(std::string help, std::optional<uint64_t>& id, Flag::Use use) {
  return {"ID", "", std::move(help), StoreCountIn(id), use};
}

Flag NoteFlag(std::string& note) {
  return {"--note", "TEXT", "A word for your colleagues.", StoreIn(note)};
}

Flag TokenNameFlag(std::string& name) {
  return {"NAME", "", "The token's name.", StoreIn(name), Flag::Use::kRequired};
}

Flag& FlagNamed(std::vector<Flag>& flags, const std::string& name) {
  return flags.at(std::ranges::find(flags, name, &Flag::name) - flags.begin());
}

}  // namespace lockstep::cli
