// `lockstep ack`: records that someone knows of an alarm.
#include <format>
#include <memory>
#include <optional>
#include <string>

#include "client/cli/command.h"
#include "client/cli/flags.h"
#include "client/cli/server_command.h"

namespace lockstep::cli {
namespace {

struct AckOptions : Target {
  std::optional<uint64_t> id;
  std::string note;
};

absl::Status Acknowledge(const Client& client, const AckOptions& options) {
  return Report(
      client.Acknowledge(options.stream, options.id.value_or(0), options.note), options,
      [](const v1::Alarm& alarm) { return std::format("Acknowledged alarm {}.", alarm.id()); });
}

}  // namespace

Command AckCommand() {
  const auto options = std::make_shared<AckOptions>();
  Command command = ServerCommand("ack", "Acknowledge an alarm.", options, Acknowledge);
  command.Add({IdFlag("The alarm.", options->id), NoteFlag(options->note)});
  return command;
}

}  // namespace lockstep::cli
