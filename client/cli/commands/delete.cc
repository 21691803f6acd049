// `lockstep delete`: forgets a stream.
#include <memory>

#include "client/cli/command.h"
#include "client/cli/render/terminal.h"
#include "client/cli/server_command.h"

namespace lockstep::cli {
namespace {

absl::Status Delete(const Client& client, const Target& target) {
  if (absl::Status status = client.DeleteStream(target.stream); !status.ok()) return status;
  target.json ? PrintJson(v1::DeleteStreamResponse()) : PrintLine("Deleted " + target.stream + ".");
  return absl::OkStatus();
}

}  // namespace

Command DeleteCommand() {
  return ServerCommand("delete", "Forget a stream and its alarms.", std::make_shared<Target>(),
                       Delete);
}

}  // namespace lockstep::cli
