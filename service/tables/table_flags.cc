#include "service/tables/table_flags.h"

#include <absl/strings/str_join.h>

#include <optional>
#include <utility>

#include "service/base/invalid.h"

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
      ListFlag("--name-column", "COLUMN|none",
               "In long form, a column that names the channel. May be repeated.",
               options.name_columns),
      {"--encoding", "NAME", "The text encoding, such as windows-1252. Default: UTF-8.",
       StoreIn(options.encoding)},
  };
  for (Flag& flag : flags) flag.heading = "Reading the file (needed only when a message asks)";
  return flags;
}

}  // namespace lockstep
