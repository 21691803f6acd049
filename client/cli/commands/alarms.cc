// `lockstep alarms`: lists a stream's alarms.
#include <memory>

#include "client/cli/command.h"
#include "client/cli/render/alarm_list.h"
#include "client/cli/render/terminal.h"
#include "client/cli/server_command.h"
#include "service/base/wording.h"

namespace lockstep::cli {
namespace {

struct AlarmsQuery : Target {
  bool csv = false;
  bool by_rarity = false;
};

absl::Status ShowAlarms(const Client& client, const AlarmsQuery& query) {
  if (absl::Status status = AlarmList::CheckFormat(query.json, query.csv); !status.ok())
    return status;
  const absl::StatusOr<v1::ListAlarmsResponse> list =
      client.ListAlarms(query.stream, query.by_rarity ? v1::ListAlarmsRequest::SORT_RARITY
                                                      : v1::ListAlarmsRequest::SORT_ID);
  if (!list.ok()) return list.status();
  const AlarmList printer(SettingsOf(client, query.stream), query.json, query.csv);
  for (const v1::Alarm& alarm : list->alarms()) printer.Print(alarm);
  if (printer.for_people())
    PrintLine(Counted(list->alarms_size(), "alarm") + " in " + query.stream + ".");
  if (list->dropped_alarms() > 0) {
    Tell("the server no longer keeps " + Counted(list->dropped_alarms(), "older alarm"));
  }
  return absl::OkStatus();
}

}  // namespace

Command AlarmsCommand() {
  const auto query = std::make_shared<AlarmsQuery>();
  Command command = ServerCommand("alarms", "List a stream's alarms.", query, ShowAlarms);
  command.Add({CsvFlag(query->csv), SortFlag(query->by_rarity)});
  return command;
}

}  // namespace lockstep::cli
