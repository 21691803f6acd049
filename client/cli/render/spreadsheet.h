// Alarms and their rows as CSV.
#pragma once

#include <string>
#include <vector>

#include "client/cli/render/describe.h"
#include "lockstep/v1/alarm.pb.h"

namespace lockstep::cli {

inline constexpr char kAlarmCsvHeader[] =
    "id,pattern,summary,onset_time,opened_time,closed_time,onset_row,opened_row,closed_row,ending,"
    "channel_count,channels,groups,correlation,note,rarity";

// A user's text in quotes, which a spreadsheet will not run as a formula.
std::string CsvCell(const std::string& text);

// Times are in the stream's zone, with no offset, which is what spreadsheets understand.
std::string AlarmCsvLine(const v1::Alarm& alarm, const Describer& describer);

std::vector<std::string> CsvLines(const v1::AlarmRows& rows);

}  // namespace lockstep::cli
