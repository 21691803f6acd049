// `lockstep accept`: makes the present the new normal.
#include <format>
#include <memory>
#include <optional>

#include "client/cli/command.h"
#include "client/cli/flags.h"
#include "client/cli/render/describe.h"
#include "client/cli/server_command.h"
#include "service/base/invalid.h"

namespace lockstep::cli {
namespace {

struct AcceptOptions : Target {
  std::optional<uint64_t> id;
  bool all = false;
};

absl::Status Accept(const Client& client, const AcceptOptions& options) {
  if (options.id.has_value() == options.all) return Invalid("give either an alarm's ID or --all");
  return Report(client.AcceptNormal(options.stream, options.id), options,
                [](const v1::StreamStatus& status) {
                  return std::format("Accepted as the new normal. The state of {} is {}.",
                                     status.name(), StateText(status));
                });
}

}  // namespace

Command AcceptCommand() {
  const auto options = std::make_shared<AcceptOptions>();
  Command command =
      ServerCommand("accept", "Accept the present as the new normal.", options, Accept);
  command.Add(
      {IdFlag("The alarm to close. Its channels are learned afresh.", options->id,
              Flag::Use::kOptional),
       SwitchFlag("--all", "Close every alarm, and learn every channel afresh.", options->all)});
  return command;
}

}  // namespace lockstep::cli
