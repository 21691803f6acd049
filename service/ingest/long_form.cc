#include "service/ingest/long_form.h"

#include <algorithm>
#include <array>
#include <map>
#include <string_view>
#include <utility>

#include "service/ingest/message.h"

namespace lockstep {
namespace {

constexpr auto kNameWords = std::to_array<std::string_view>(
    {"name",   "symbol",    "ticker", "sym",     "permno", "isin",    "instrument", "asset",
     "sensor", "sensorid",  "tag",    "tagname", "metric", "channel", "series",     "variable",
     "signal", "parameter", "field",  "key",     "id",     "device",  "host",       "instance"});
constexpr auto kInfluxColumns =
    std::to_array<std::string_view>({"", "result", "table", "_start", "_stop", "_time", "_value"});
// Of the other columns, only this many are tried as names.
constexpr size_t kMostTried = 32;

bool SoundsLikeNames(const Column& column) {
  const std::vector<std::string> words = NameWords(column.name);
  return !words.empty() && std::ranges::count(kNameWords, words.back()) > 0;
}

bool Varies(const std::vector<SampleRow>& rows, size_t column) {
  return std::ranges::any_of(rows, [&](const SampleRow& row) {
    return CellAt(*row.record, column) != CellAt(*rows.front().record, column);
  });
}

// A column of notes or of serial numbers names no channels, whatever it is called.
bool Recurs(const std::vector<SampleRow>& rows, size_t column) {
  std::map<std::string_view, size_t> uses;
  for (const SampleRow& row : rows) ++uses[CellAt(*row.record, column)];
  return !uses.contains("") && uses.size() * 2 <= rows.size();
}

// Those that may name channels, the likeliest first.
std::vector<size_t> Candidates(const Header& header, const TableOptions& options,
                               const TimeColumn& time) {
  std::vector<size_t> columns;
  for (size_t i = 0; i < header.columns.size(); ++i) {
    const Column& column = header.columns[i];
    const bool ignored = std::ranges::any_of(options.ignored_columns, [&](const std::string& name) {
      return FindColumn({.columns = {column}}, name, "").ok();
    });
    const bool fits = column.kind == CellKind::kText ||
                      (column.kind == CellKind::kNumber && SoundsLikeNames(column));
    if (fits && !ignored && i != time.column) columns.push_back(i);
  }
  std::ranges::stable_sort(columns, {}, [&](size_t i) {
    return std::pair(header.columns[i].kind != CellKind::kText,
                     !SoundsLikeNames(header.columns[i]));
  });
  columns.resize(std::min(columns.size(), kMostTried));
  return columns;
}

// In a file that is sorted by channel, time starts again where the name changes.
absl::StatusOr<std::vector<size_t>> ColumnsThatRestartTime(Input& input, const Layout& layout,
                                                           const TimeColumn& time,
                                                           const std::vector<SampleRow>& rows,
                                                           const std::vector<size_t>& candidates) {
  const bool rising = rows.back().time > rows.front().time;
  TimeReader times(time.format);
  std::string joined;
  SampleRow previous = rows.back();
  std::vector<std::string> cells = previous.record->cells;
  std::vector<size_t> changed;
  const absl::Status status = LookAhead(input, layout.dialect, [&](const RecordReader& reader) {
    if (reader.line() <= previous.record->line || reader.cells().size() < cells.size()) return true;
    const absl::StatusOr<int64_t> now = times.Read(time.Text(reader.cells(), joined));
    if (!now.ok()) return true;
    const bool restarts = rising ? *now <= previous.time : *now >= previous.time;
    previous.time = *now;
    for (const size_t column : candidates) {
      if (cells[column] == reader.cells()[column]) continue;
      cells[column] = reader.cells()[column];
      if (restarts) changed.push_back(column);
    }
    return changed.empty();
  });
  if (!status.ok()) return status;
  return changed;
}

absl::StatusOr<std::vector<size_t>> GuessNameColumns(Input& input, const Header& header,
                                                     const std::vector<SampleRow>& rows,
                                                     bool partial, const TableOptions& options,
                                                     const Layout& layout, const TimeColumn& time) {
  const std::vector<size_t> candidates = Candidates(header, options, time);
  if (candidates.empty() || rows.empty()) return std::vector<size_t>();
  std::vector<size_t> named;
  std::ranges::copy_if(candidates, std::back_inserter(named), [&](size_t i) {
    return header.columns[i].kind == CellKind::kText && SoundsLikeNames(header.columns[i]);
  });
  const bool one_value = std::ranges::count(header.columns, CellKind::kNumber, &Column::kind) <=
                         (header.columns[time.column].kind == CellKind::kNumber ? 2 : 1);

  // Rows that share a time need telling apart.
  std::vector<size_t> columns = named;
  const size_t plain_clashes = Clashes(rows, {}).size();
  size_t clashes = Clashes(rows, columns).size();
  for (const size_t column : candidates) {
    if (clashes * 20 <= rows.size() || std::ranges::count(columns, column) > 0) continue;
    columns.push_back(column);
    const size_t fewer = Clashes(rows, columns).size();
    if (fewer * 3 > clashes * 2)
      columns.pop_back();
    else
      clashes = fewer;
  }
  if (plain_clashes * 20 > rows.size() && clashes * 2 <= plain_clashes) return columns;
  // Ticks share no times.
  if (std::ranges::any_of(
          named, [&](size_t i) { return Varies(rows, i) && (one_value || Recurs(rows, i)); }))
    return named;
  if (!partial || (named.empty() && !one_value)) return std::vector<size_t>();

  auto changed = ColumnsThatRestartTime(input, layout, time, rows, candidates);
  if (!changed.ok() || changed->empty()) return changed;
  return named.empty() ? std::vector{changed->front()} : named;
}

}  // namespace

std::vector<SampleRow> TimedRows(const Header& header, const TimeColumn& time) {
  TimeReader reader(time.format);
  std::string joined;
  std::vector<SampleRow> rows;
  for (const Record& record : header.rows) {
    const absl::StatusOr<int64_t> read = reader.Read(time.Text(record.cells, joined));
    if (read.ok()) rows.push_back({&record, *read});
  }
  return rows;
}

std::vector<uint64_t> Clashes(const std::vector<SampleRow>& rows,
                              const std::vector<size_t>& columns) {
  std::map<std::pair<int64_t, std::string>, const Record*> seen;
  std::vector<uint64_t> lines;
  for (const auto& [record, time] : rows) {
    std::string name;
    for (const size_t column : columns) name.append(CellAt(*record, column)).push_back('\0');
    const auto [first, is_new] = seen.emplace(std::pair(time, name), record);
    if (!is_new && first->second->cells != record->cells) lines.push_back(record->line);
  }
  return lines;
}

absl::Status SharedTimesError(uint64_t line) {
  return Invalid(
      "line {}: rows keep sharing a time, so many would be skipped; give --name-column for each "
      "column that tells "
      "channels apart, --interval to keep the last values of each, or --time-column none to take "
      "the rows as they come",
      line);
}

absl::Status FindNameColumns(Input& input, const Header& header, const std::vector<SampleRow>& rows,
                             bool partial, const TableOptions& options, Layout& layout) {
  if (options.name_columns == std::vector<std::string>{"none"}) return absl::OkStatus();
  std::vector<size_t>& columns = layout.name_columns;
  for (const std::string& name : options.name_columns) {
    const absl::StatusOr<size_t> column = FindColumn(header, name, "--name-column");
    if (!column.ok()) return column.status();
    columns.push_back(*column);
  }
  if (!layout.time)
    return columns.empty() ? absl::OkStatus() : Invalid("--name-column needs a column of times");
  layout.annotated = FindColumn(header, "_field", "").ok() && FindColumn(header, "_value", "").ok();
  if (!columns.empty()) return absl::OkStatus();
  for (size_t i = 0; layout.annotated && i < header.columns.size(); ++i) {
    if (std::ranges::count(kInfluxColumns, header.columns[i].name) == 0) columns.push_back(i);
  }
  if (layout.annotated) return absl::OkStatus();
  auto guessed = GuessNameColumns(input, header, rows, partial, options, layout, *layout.time);
  columns = guessed.value_or(columns);
  std::ranges::sort(columns);
  return guessed.status();
}

}  // namespace lockstep
