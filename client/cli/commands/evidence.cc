// `lockstep evidence`: prints the rows around an alarm.
#include <memory>
#include <optional>

#include "client/cli/command.h"
#include "client/cli/flags.h"
#include "client/cli/render/spreadsheet.h"
#include "client/cli/server_command.h"

namespace lockstep::cli {
namespace {

struct AlarmRowsQuery : Target {
  std::optional<uint64_t> id;
};

absl::Status ShowAlarmRows(const Client& client, const AlarmRowsQuery& query) {
  return Report(client.GetAlarmRows(query.stream, query.id.value_or(0)), query, CsvLines);
}

}  // namespace

Command EvidenceCommand() {
  const auto query = std::make_shared<AlarmRowsQuery>();
  Command command =
      ServerCommand("evidence", "Print the rows of an alarm, as CSV.", query, ShowAlarmRows);
  command.Add({IdFlag("The alarm.", query->id)});
  return command;
}

}  // namespace lockstep::cli
