#include "service/tables/csv/header.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <array>
#include <format>
#include <map>
#include <optional>
#include <tuple>
#include <unordered_map>
#include <unordered_set>

#include "service/base/errors.h"
#include "service/base/invalid.h"
#include "service/base/numbers.h"
#include "service/base/quoting.h"
#include "service/base/wording.h"
#include "service/tables/dates.h"

namespace lockstep {
namespace {

using Records = std::span<const TextRecord>;

constexpr auto kTimeWords = std::to_array<std::string_view>(
    {"time", "timestamp", "date", "datetime", "t", "ts", "epoch", "unixtime", "zeit", "datum"});
constexpr auto kTimeQualifiers = std::to_array<std::string_view>(
    {"s", "sec", "seconds", "ms", "us", "ns", "utc", "unix", "local", "stamp", "elapsed"});

CellKind KindOf(std::string_view cell, const TableOptions& options) {
  if (IsMissing(cell, options)) return CellKind::kMissing;
  if (LooksLikeNumber(cell)) return CellKind::kNumber;
  const std::optional<WrittenTime> time = ParseWrittenTime(cell);
  if (time && (time->Local(DateOrder::kDayFirst) || time->Local(DateOrder::kMonthFirst) ||
               time->Local(DateOrder::kYearFirst))) {
    return CellKind::kDate;
  }
  return IsTimeOfDay(cell) ? CellKind::kTimeOfDay : CellKind::kText;
}

// Up to the last cell that has something in it.
size_t FilledWidth(const TextRecord& record) {
  size_t width = record.cells.size();
  while (record.cells[width - 1].empty()) --width;
  return width;
}

size_t CountFilled(const TextRecord& record) {
  return record.cells.size() - std::ranges::count(record.cells, std::string_view());
}

size_t UsualWidth(Records records) {
  std::map<size_t, size_t> counts;
  for (const TextRecord& record : records) ++counts[record.cells.size()];
  return std::max_element(counts.rbegin(), counts.rend(),
                          [](auto a, auto b) { return a.second < b.second; })
      ->first;
}

std::vector<CellKind> ColumnKinds(Records records, size_t width, const TableOptions& options) {
  std::vector<std::array<size_t, 5>> counts(width);
  for (const TextRecord& record : records) {
    for (size_t i = 0; i < std::min(width, record.cells.size()); ++i) {
      const CellKind kind = KindOf(record.cells[i], options);
      if (kind != CellKind::kMissing) ++counts[i][static_cast<size_t>(kind)];
    }
  }
  std::vector<CellKind> kinds;
  kinds.reserve(width);
  for (const auto& count : counts) {
    kinds.push_back(static_cast<CellKind>(std::ranges::max_element(count) - count.begin()));
  }
  return kinds;
}

// pandas names the columns of a plain array 0, 1, 2, ...
bool CountsFromZero(const TextRecord& record) {
  const size_t start = record.cells.front().empty() ? 1 : 0;
  for (size_t i = start; i < record.cells.size(); ++i) {
    if (record.cells[i] != std::to_string(i - start)) return false;
  }
  return record.cells.size() > 1;
}

bool LooksLikeData(const TextRecord& record, const std::vector<CellKind>& kinds,
                   const TableOptions& options) {
  int balance = 0;
  for (size_t i = 0; i < kinds.size(); ++i) {
    if (kinds[i] == CellKind::kText || kinds[i] == CellKind::kMissing) continue;
    const CellKind kind = KindOf(CellAt(record, i), options);
    // Channels may have numbers for names, but the first column's name gives a header away.
    if (i == 0 && kind != kinds[i] && (kind == CellKind::kText || kinds[i] == CellKind::kDate)) {
      return false;
    }
    if (kind == CellKind::kText) --balance;
    if (kind == kinds[i]) ++balance;
  }
  return balance > 0;
}

// What the columns hold, judged from records that are well below any title.
std::vector<CellKind> DataKinds(Records records, const TableOptions& options) {
  const Records later = records.last(std::min<size_t>(32, (records.size() + 1) / 2));
  return ColumnKinds(later, UsualWidth(later), options);
}

// Below the header, a row with a bad cell is still data, and must get its error.
bool LooksLikeUnits(const TextRecord& record, const std::vector<CellKind>& kinds,
                    const TableOptions& options) {
  int words_less_values = 0;
  for (size_t i = 0; i < kinds.size(); ++i) {
    if (kinds[i] == CellKind::kText) continue;
    const CellKind kind = KindOf(CellAt(record, i), options);
    if (kind == CellKind::kDate) return false;
    if (kind == CellKind::kText) ++words_less_values;
    if (kind == CellKind::kNumber) --words_less_values;
  }
  return words_less_values > 0;
}

// The position of the first record of data; the size of the sample if there is none.
size_t FindData(Records records, const TableOptions& options) {
  const std::vector<CellKind> kinds = DataKinds(records, options);
  const auto is_data = [&](size_t i) { return LooksLikeData(records[i], kinds, options); };
  for (size_t i = 0; i < records.size(); ++i) {
    // A date or number by itself, above the header, is part of the title.
    const bool title = CountFilled(records[i]) == 1 && kinds.size() > 1 && i + 1 < records.size() &&
                       !is_data(i + 1);
    if (is_data(i) && !title && (i > 0 || !CountsFromZero(records[i]))) return i;
  }
  return records.size();
}

// Of the records above the data, titles are narrow and units come after the names.
const TextRecord& ChooseHeader(Records above, size_t width) {
  return *std::ranges::max_element(above, {}, [width](const TextRecord& record) {
    const bool wide = CountFilled(record) * 2 > width;
    const bool dated = std::ranges::any_of(
        record.cells, [](const std::string& cell) { return ParseWrittenTime(cell).has_value(); });
    return std::tuple(wide, record.cells.size() + 1 >= width, !dated,
                      IsTimeName(record.cells.front()), !record.cells.front().starts_with('#'),
                      wide ? 0 : CountFilled(record),
                      // In a table of one column, the name is the record next to the data.
                      width == 1 ? record.line : 0);
  });
}

bool HasRepeats(const std::vector<std::string>& names) {
  std::unordered_set<std::string_view> seen;
  return !std::ranges::all_of(
      names, [&seen](const std::string& name) { return name.empty() || seen.insert(name).second; });
}

// A second row of names, such as tickers under Open and Close, is used if it tells them apart.
void JoinSecondRow(const TextRecord& second, std::vector<std::string>& names) {
  std::vector<std::string> joined = names;
  for (size_t i = 1; i < joined.size(); ++i) {
    if (!CellAt(second, i).empty()) joined[i] += " " + second.cells[i];
  }
  if (!HasRepeats(joined)) names = std::move(joined);
}

void NumberRepeats(std::vector<std::string>& names, std::vector<std::string>& notes) {
  std::unordered_set<std::string> taken(names.begin(), names.end());
  std::unordered_map<std::string, int> uses;
  std::vector<std::string> renamed;
  for (std::string& name : names) {
    int& count = uses[name];
    if (name.empty() || ++count == 1) continue;
    while (!taken.insert(std::format("{} ({})", name, count)).second) ++count;
    name = std::format("{} ({})", name, count);
    renamed.push_back(name);
  }
  if (!renamed.empty()) notes.push_back("numbered the repeated names: " + QuoteSome(renamed));
}

// `above` runs from the header to the data.
absl::StatusOr<std::vector<std::string>> ReadNames(Records above, size_t width,
                                                   std::vector<std::string>& notes) {
  std::vector<std::string> names = above.front().cells;
  // numpy.savetxt writes the header as a comment.
  if (names.front().starts_with("# ")) names.front().erase(0, 2);
  names.resize(std::max(FilledWidth(above.front()), std::min(width, names.size())));
  if (above.size() > 1 && HasRepeats(names)) JoinSecondRow(above[1], names);
  for (const std::string& name : names) {
    if (absl::Status status = CheckUtf8(name, above.front().line); !status.ok()) return status;
  }
  NumberRepeats(names, notes);
  if (above.size() > 1) {
    notes.push_back(std::format("passed over {} between the header and line {}",
                                Counted(above.size() - 1, "row"), above.back().line + 1));
  }
  return names;
}

// The position of the header; nothing if there is none.
absl::StatusOr<std::optional<size_t>> LocateHeader(Records records, const TableOptions& options) {
  if (records.front().line == 0) return 0;
  if (options.header_line == 0) return std::nullopt;
  if (options.header_line) {
    const auto found = std::ranges::find(records, *options.header_line, &TextRecord::line);
    if (found != records.end()) return found - records.begin();
    return Invalid("--header-line {} is empty, or too far down the file", *options.header_line);
  }
  const size_t data = FindData(records, options);
  if (data == 0) return std::nullopt;
  if (data == records.size()) return 0;
  return &ChooseHeader(records.first(data), UsualWidth(records.subspan(data))) - records.data();
}

}  // namespace

absl::StatusOr<Header> FindHeader(const Sample& sample, const TableOptions& options,
                                  std::vector<std::string>& notes) {
  const Records records = sample.records;
  const absl::StatusOr<std::optional<size_t>> position = LocateHeader(records, options);
  if (!position.ok()) return position.status();

  Header header{.rows = records, .data_line = 1};
  std::vector<std::string> names;
  if (const std::optional<size_t> at = *position; at) {
    header.record = records[*at];
    const Records below = records.subspan(*at + 1);
    if (below.empty())
      return TooShort(std::format("the file has no rows below line {}", header.record.line));
    const std::vector<CellKind> kinds = DataKinds(below, options);
    size_t data = 0;
    while (!sample.dialect.keys && data + 1 < below.size() &&
           LooksLikeUnits(below[data], kinds, options))
      ++data;
    header.rows = below.subspan(data);
    header.data_line = header.rows.front().line;
    auto read = ReadNames(records.subspan(*at, data + 1), UsualWidth(header.rows), notes);
    if (!read.ok()) return read.status();
    names = *std::move(read);
  } else {
    while (names.size() < UsualWidth(records)) names.push_back(std::to_string(names.size()));
    if (!options.header_line) {
      notes.emplace_back("found no header, so columns are named 0, 1, ...; see --header-line");
    }
  }
  const std::vector<CellKind> kinds = ColumnKinds(header.rows, names.size(), options);
  for (size_t i = 0; i < names.size(); ++i) header.columns.push_back({names[i], kinds[i]});
  return header;
}

absl::StatusOr<size_t> FindColumn(const Header& header, const std::string& name,
                                  std::string_view flag) {
  auto found = std::ranges::find(header.columns, name, &Column::name);
  if (found == header.columns.end()) {
    found = std::ranges::find_if(header.columns, [&name](const Column& column) {
      return absl::EqualsIgnoreCase(column.name, name);
    });
  }
  if (found == header.columns.end())
    return Invalid("{}: no column is named {}", flag, Excerpt(name));
  return found - header.columns.begin();
}

bool IsMissing(std::string_view cell, const TableOptions& options) {
  return IsMissing(cell) || std::ranges::count(options.missing_spellings, cell) > 0;
}

std::string_view CellAt(const TextRecord& record, size_t column) {
  return column < record.cells.size() ? std::string_view(record.cells[column]) : "";
}

std::vector<std::string> NameWords(std::string_view name) {
  const std::string lower = absl::AsciiStrToLower(std::string(name));
  return absl::StrSplit(lower, absl::ByAnyChar(" _-/@#()[]"), absl::SkipEmpty());
}

bool IsTimeName(std::string_view name) {
  bool has_time_word = false;
  for (const std::string& word : NameWords(name)) {
    const bool is_time_word = std::ranges::count(kTimeWords, word) > 0;
    if (!is_time_word && std::ranges::count(kTimeQualifiers, word) == 0) return false;
    has_time_word |= is_time_word;
  }
  return has_time_word;
}

bool IsTotalsLabel(std::string_view cell) {
  constexpr auto kLabels = std::to_array<std::string_view>(
      {"total", "totals", "subtotal", "sum", "average", "avg", "mean", "min", "max", "minimum",
       "maximum", "count", "summe", "gesamt", "totale", "totaal"});
  if (cell.empty() || !absl::ascii_isalpha(cell.front())) return false;
  const std::vector<std::string> words = NameWords(cell.substr(0, cell.find(':')));
  return (words.size() == 1 || (words.size() == 2 && words.front() == "grand")) &&
         std::ranges::contains(kLabels, words.back());
}

}  // namespace lockstep
