// `lockstep silences`: lists the silences in force.
#include <memory>

#include "client/cli/command.h"
#include "client/cli/render/describe.h"
#include "client/cli/render/terminal.h"
#include "client/cli/server_command.h"
#include "service/base/wording.h"

namespace lockstep::cli {
namespace {

absl::Status ListSilences(const Client& client, const Target& target) {
  const absl::StatusOr<v1::ListSilencesResponse> list = client.ListSilences(target.stream);
  if (!list.ok()) return list.status();
  const Describer describer = DescriberFor(client, target.stream);
  for (const v1::Silence& silence : list->silences()) {
    target.json ? PrintJson(silence) : PrintLine(describer.Silence(silence));
  }
  if (!target.json)
    PrintLine(Counted(list->silences_size(), "silence") + " in " + target.stream + ".");
  return absl::OkStatus();
}

}  // namespace

Command SilencesCommand() {
  return ServerCommand("silences", "List the silences in force.", std::make_shared<Target>(),
                       ListSilences);
}

}  // namespace lockstep::cli
