#include "client/cli/render/spreadsheet.h"

#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>

#include <cmath>
#include <format>
#include <functional>

#include "service/base/time.h"
#include "service/base/wording.h"
#include "service/monitor/phrases.h"

namespace lockstep::cli {
namespace {

// A spreadsheet's cell holds 32,767 characters.
constexpr size_t kMostCellBytes = 32'000;

template <typename Items, typename ToText>
std::string ListCell(const Items& items, ToText to_text) {
  std::string list;
  for (const auto& item : items) {
    if (list.size() > kMostCellBytes) return CsvCell(list + ", ...");
    list += (list.empty() ? "" : ", ") + std::invoke(to_text, item);
  }
  return CsvCell(list);
}

}  // namespace

std::string CsvCell(const std::string& text) {
  const bool formula = !text.empty() && text.find_first_of("=+-@") == text.find_first_not_of(' ');
  return '"' + std::string(formula ? "'" : "") + absl::StrReplaceAll(text, {{"\"", "\"\""}}) + '"';
}

std::string AlarmCsvLine(const v1::Alarm& alarm, const Describer& describer) {
  const auto time = [&](bool given, const google::protobuf::Timestamp& stamp) {
    return given ? describer.PlainTime(stamp) : "";
  };
  const bool closed = alarm.has_closed_row();
  return absl::StrJoin(
      {std::to_string(alarm.id()), Words(v1::Pattern_Name(alarm.pattern()), "PATTERN_"),
       CsvCell(Headline(alarm)), time(alarm.has_onset_time(), alarm.onset_time()),
       time(alarm.has_opened_time(), alarm.opened_time()),
       time(alarm.has_closed_time(), alarm.closed_time()), std::to_string(alarm.onset_row()),
       std::to_string(alarm.opened_row()), closed ? std::to_string(alarm.closed_row()) : "",
       CsvCell(closed ? CloseReasonText(alarm.close_reason()) : ""),
       std::to_string(CountChannels(alarm)), ListCell(alarm.channels(), &v1::NamedChannel::name),
       ListCell(alarm.groups(), std::identity()),
       alarm.has_correlation() ? std::format("{:.3f}", alarm.correlation()) : "",
       CsvCell(alarm.acknowledgement().note()),
       alarm.rarity() > 0 ? std::format("{:.3f}", alarm.rarity()) : ""},
      ",");
}

std::vector<std::string> CsvLines(const v1::AlarmRows& rows) {
  std::vector<std::string> lines = {rows.times().empty() ? "row" : "row,time"};
  for (const v1::ChannelValues& channel : rows.channels())
    lines[0] += "," + CsvCell(channel.name());
  for (int i = 0; !rows.channels().empty() && i < rows.channels(0).values_size(); ++i) {
    std::string& line = lines.emplace_back(std::to_string(rows.rows(i)));
    if (!rows.times().empty()) line += "," + TimeText(FromNanos(rows.times(i)));
    for (const v1::ChannelValues& channel : rows.channels()) {
      line += std::isnan(channel.values(i)) ? "," : "," + NumberText(channel.values(i));
    }
  }
  return lines;
}

}  // namespace lockstep::cli
