// `lockstep unsilence`: ends a silence.
#include <format>
#include <memory>
#include <optional>

#include "client/cli/command.h"
#include "client/cli/flags.h"
#include "client/cli/server_command.h"

namespace lockstep::cli {
namespace {

struct UnsilenceOptions : Target {
  std::optional<uint64_t> id;
};

absl::Status Unsilence(const Client& client, const UnsilenceOptions& options) {
  return Report(
      client.DeleteSilence(options.stream, options.id.value_or(0)), options,
      [](const v1::Silence& silence) { return std::format("Ended silence {}.", silence.id()); });
}

}  // namespace

Command UnsilenceCommand() {
  const auto options = std::make_shared<UnsilenceOptions>();
  Command command = ServerCommand("unsilence", "End a silence now.", options, Unsilence);
  command.Add({IdFlag("The silence.", options->id)});
  return command;
}

}  // namespace lockstep::cli
