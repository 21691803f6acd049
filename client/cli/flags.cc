#include "client/cli/flags.h"

#include <absl/strings/str_join.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "service/ingest/message.h"

namespace lockstep {
namespace {

// `choices` and `values` go together by position.
template <typename T>
Flag ChoiceFlag(std::string name, std::string help, const std::vector<std::string>& choices,
                const std::vector<T>& values, std::optional<T>& target) {
  return {std::move(name), absl::StrJoin(choices, "|"), std::move(help),
          [choices, values, &target](const std::string& text) {
            const absl::StatusOr<size_t> choice = ParseChoice(text, choices);
            if (choice.ok()) target = values[*choice];
            return choice.status();
          }};
}

absl::Status SetSeparator(const std::string& text, TableOptions& options) {
  const bool tab = text == "tab" || text == "\\t";
  if (!tab && (text.size() != 1 || text == "\"")) return Invalid("expected one character, or tab");
  options.separator = tab ? '\t' : text.front();
  return absl::OkStatus();
}

}  // namespace

std::function<absl::Status(const std::string&)> StoreIn(std::string& target) {
  return [&target](const std::string& text) {
    target = text;
    return absl::OkStatus();
  };
}

std::function<absl::Status(const std::string&)> StoreCountIn(std::optional<uint64_t>& target) {
  return [&target](const std::string& text) {
    const absl::StatusOr<uint64_t> count = ParseCount(text);
    if (count.ok()) target = *count;
    return count.status();
  };
}

Flag ListFlag(std::string name, std::string value_name, std::string help,
              std::vector<std::string>& target) {
  return {std::move(name), std::move(value_name), std::move(help),
          [&target](const std::string& text) {
            target.push_back(text);
            return absl::OkStatus();
          },
          Flag::Use::kRepeated};
}

Flag SwitchFlag(std::string name, std::string help, bool& target) {
  return {std::move(name), "", std::move(help), [&target](const std::string&) {
            target = true;
            return absl::OkStatus();
          }};
}

Flag JsonFlag(bool& json) {
  return SwitchFlag("--json", "Print the API's messages as JSON, one per line.", json);
}

Flag IdFlag(std::string help, std::optional<uint64_t>& id, Flag::Use use) {
  return {"ID", "", std::move(help), StoreCountIn(id), use};
}

Flag& FlagNamed(std::vector<Flag>& flags, const std::string& name) {
  return flags.at(std::ranges::find(flags, name, &Flag::name) - flags.begin());
}

std::vector<Flag> TableFlags(TableOptions& options) {
  using enum TimeUnit;
  std::vector<Flag> flags = {
      {"--separator", "CHARACTER|tab", "What separates the cells of a row.",
       [&options](const std::string& text) { return SetSeparator(text, options); }},
      ChoiceFlag<char>("--decimal", "The decimal mark.", {"point", "comma"}, {'.', ','},
                       options.decimal_mark),
      {"--header-line", "LINE", "The line that names the columns, from 1; 0 if there is none.",
       StoreCountIn(options.header_line)},
      {"--time-column", "NAME|none", "The column of times.", StoreIn(options.time_column)},
      ChoiceFlag<DateOrder>("--date-order", "How to read a date such as 03/04/24.",
                            {"dmy", "mdy", "ymd"},
                            {DateOrder::kDayFirst, DateOrder::kMonthFirst, DateOrder::kYearFirst},
                            options.date_order),
      ChoiceFlag<TimeUnit>("--time-unit",
                           "The unit of times that are plain numbers; excel is a spreadsheet's "
                           "count of days.",
                           {"s", "ms", "us", "ns", "excel"},
                           {kSeconds, kMilliseconds, kMicroseconds, kNanoseconds, kSpreadsheetDays},
                           options.time_unit),
      ListFlag("--missing", "TEXT", "One more spelling of a missing value. May be repeated.",
               options.missing_spellings),
      ListFlag("--ignore", "COLUMN", "A column to leave out. May be repeated.",
               options.ignored_columns),
      {"--encoding", "NAME", "The text encoding, such as windows-1252. Default: UTF-8.",
       StoreIn(options.encoding)},
  };
  for (Flag& flag : flags) flag.heading = "Reading CSV (needed only when a message asks)";
  return flags;
}

}  // namespace lockstep
