// `lockstep explain`: says what moved in an alarm.
#include <memory>
#include <optional>

#include "client/cli/command.h"
#include "client/cli/flags.h"
#include "client/cli/render/explain.h"
#include "client/cli/server_command.h"

namespace lockstep::cli {
namespace {

struct ExplainQuery : Target {
  std::optional<uint64_t> id;
};

absl::Status ExplainAlarm(const Client& client, const ExplainQuery& query) {
  const absl::StatusOr<v1::Alarm> alarm = client.GetAlarm(query.stream, query.id.value_or(0));
  const absl::StatusOr<v1::Stream> stream = client.GetStream(query.stream);
  if (!stream.ok()) return stream.status();
  return Report(alarm, query,
                [&](const v1::Alarm& found) { return Explain(found, stream->config()); });
}

}  // namespace

Command ExplainCommand() {
  const auto query = std::make_shared<ExplainQuery>();
  Command command = ServerCommand(
      "explain", "Say what moved in an alarm, by how much and since when.", query, ExplainAlarm);
  command.Add({IdFlag("The alarm.", query->id)});
  return command;
}

}  // namespace lockstep::cli
