#include "client/cli/render/alarm_list.h"

#include "client/cli/render/spreadsheet.h"
#include "client/cli/render/terminal.h"
#include "service/base/invalid.h"

namespace lockstep::cli {

Flag CsvFlag(bool& csv) {
  return SwitchFlag("--csv", "Print the alarms as CSV, for a spreadsheet.", csv);
}

Flag SortFlag(bool& by_rarity) {
  return {"--sort", "id|rarity", "List the oldest alarm first (id, the default), or the rarest.",
          [&by_rarity](const std::string& text) {
            const absl::StatusOr<size_t> choice = ParseChoice(text, {"id", "rarity"});
            by_rarity = choice.ok() && *choice == 1;
            return choice.status();
          }};
}

absl::Status AlarmList::CheckFormat(bool json, bool csv) {
  return json && csv ? Invalid("give --json or --csv, not both") : absl::OkStatus();
}

AlarmList::AlarmList(const v1::Settings& settings, bool json, bool csv)
    : describer_(settings), json_(json), csv_(csv) {
  if (csv_) PrintLine(kAlarmCsvHeader);
}

void AlarmList::Print(const v1::Alarm& alarm) const {
  if (json_) return PrintJson(alarm);
  if (csv_) return PrintLine(AlarmCsvLine(alarm, describer_));
  PrintLines(describer_.Alarm(alarm));
  PrintLine("");
}

}  // namespace lockstep::cli
