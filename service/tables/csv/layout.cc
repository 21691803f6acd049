#include "service/tables/csv/layout.h"

#include <absl/strings/ascii.h>
#include <array>
#include <cmath>
#include <format>
#include <utility>

#include "service/base/errors.h"
#include "service/base/invalid.h"
#include "service/base/quoting.h"
#include "service/base/time.h"
#include "service/base/wording.h"
#include "service/ingest/time_rules.h"
#include "service/tables/csv/header.h"
#include "service/tables/csv/long_form.h"

namespace lockstep {
namespace {

// 1,234 is always in doubt. 1.234 is taken as it stands, unless something hints at thousands:
// semicolons, which go with decimal commas, or a whole number such as 987 in the same column.
bool IsDoubtful(std::string_view cell, const Header& header, size_t column, char separator) {
  if (separator == ';' || cell.find(',') != std::string_view::npos) return true;
  return separator != ',' && std::ranges::any_of(header.rows, [column](const TextRecord& row) {
           const std::string_view other = CellAt(row, column);
           return other.size() == 3 && std::ranges::all_of(other, absl::ascii_isdigit);
         });
}

// Cells that can be read only one way settle the decimal mark for the whole file.
absl::StatusOr<NumberStyle> FindNumberStyle(const Header& header, char separator) {
  constexpr int kEnoughVotes = 100;
  int points_less_commas = 0;
  absl::Status doubt;
  for (size_t i = 0; i < header.columns.size() && std::abs(points_less_commas) < kEnoughVotes;
       ++i) {
    if (header.columns[i].kind != CellKind::kNumber) continue;
    bool judged = false;
    for (const TextRecord& row : header.rows) {
      const std::string_view cell = CellAt(row, i);
      const std::optional<double> point = ParseNumber(cell, {'.', true});
      const std::optional<double> comma = ParseNumber(cell, {',', true});
      points_less_commas +=
          static_cast<int>(point.has_value()) - static_cast<int>(comma.has_value());
      if (!point || !comma || !std::islessgreater(*point, *comma)) continue;
      if (!std::exchange(judged, true) && IsDoubtful(cell, header, i, separator)) {
        doubt.Update(
            Invalid("line {}, column {}: {} may be {} or {}; give --decimal point or comma",
                    row.line, i + 1, Excerpt(cell), *point, *comma));
      }
    }
  }
  if (points_less_commas != 0) return NumberStyle{points_less_commas > 0 ? '.' : ',', true};
  if (!doubt.ok()) return doubt;
  return NumberStyle{};
}

std::vector<double> NumbersIn(const Header& header, size_t column, NumberStyle style) {
  std::vector<double> numbers;
  for (const TextRecord& row : header.rows) {
    if (const auto number = ParseNumber(CellAt(row, column), style)) numbers.push_back(*number);
  }
  return numbers;
}

// Whether nearly all steps go the same way, as those of times do and of temperatures do not.
bool IsOrdered(std::vector<double> numbers, bool may_repeat) {
  if (may_repeat) numbers.erase(std::unique(numbers.begin(), numbers.end()), numbers.end());
  int64_t rises_less_falls = 0;
  for (size_t i = 1; i < numbers.size(); ++i) {
    rises_less_falls +=
        (numbers[i] > numbers[i - 1] ? 1 : 0) - (numbers[i] < numbers[i - 1] ? 1 : 0);
  }
  return 10 * static_cast<size_t>(std::abs(rises_less_falls)) >= 7 * (numbers.size() - 1);
}

std::optional<size_t> GuessTimeColumn(const Header& header, NumberStyle style) {
  std::optional<size_t> best;
  int best_rank = 0;
  for (size_t i = 0; i < header.columns.size(); ++i) {
    const auto& [name, kind] = header.columns[i];
    const bool named = IsTimeName(name);
    // T is as likely to be a temperature or a ticker.
    const bool surely_named = named && i == 0 && name.size() > 2;
    int rank = 0;
    if (kind == CellKind::kDate) {
      rank = named ? 4 : 2;
    } else if (kind == CellKind::kNumber && named) {
      rank = surely_named ? 3
                          : static_cast<int>(IsOrdered(NumbersIn(header, i, style),
                                                       /*may_repeat=*/name.size() > 2));
    } else if (kind == CellKind::kText && surely_named) {
      // Better an error about its dates than rows that silently lose their times.
      rank = 1;
    }
    if (rank > best_rank) best = i;
    best_rank = std::max(best_rank, rank);
  }
  return best;
}

// Nothing for digits that spell dates, as 20240304 does.
absl::StatusOr<std::optional<TimeUnit>> GuessTimeUnit(const Header& header, size_t column,
                                                      NumberStyle style,
                                                      std::vector<std::string>& notes) {
  if (std::ranges::all_of(header.rows, [column](const TextRecord& row) {
        const std::optional<WrittenTime> time = ParseWrittenTime(CellAt(row, column));
        return time && time->Local(DateOrder::kYearFirst);
      })) {
    return std::nullopt;
  }
  const std::string& name = header.columns[column].name;
  const std::vector<std::string> words = NameWords(name);
  const auto says = [&words](std::string_view word) { return std::ranges::count(words, word) > 0; };
  if (says("ns")) return TimeUnit::kNanoseconds;
  if (says("us")) return TimeUnit::kMicroseconds;
  if (says("ms")) return TimeUnit::kMilliseconds;
  if (says("s") || says("sec") || says("seconds")) return TimeUnit::kSeconds;

  const std::vector<double> numbers = NumbersIn(header, column, style);
  const double typical = numbers.empty() ? 0 : numbers[numbers.size() / 2];
  if (const std::optional<TimeUnit> unit = EpochUnitOf(typical)) return unit;
  // As a spreadsheet's count of days, these are the years 1982 to 2050.
  const bool may_be_days =
      std::ranges::all_of(numbers, [](double x) { return x > 30'000 && x < 55'000; });
  if (may_be_days && (says("date") || says("datetime"))) return TimeUnit::kSpreadsheetDays;
  if (may_be_days) {
    return Invalid(
        "column {}: {} may be seconds or a spreadsheet's days; give --time-unit s or excel",
        Excerpt(name), typical);
  }
  notes.push_back(std::format("read column {} as seconds; see --time-unit", Excerpt(name)));
  return TimeUnit::kSeconds;
}

absl::StatusOr<DateOrder> FindDateOrder(Input& input, const Header& header,
                                        const TableLayout& layout, size_t column) {
  DateOrderPoll poll;
  for (const TextRecord& row : header.rows) poll.Add(CellAt(row, column));
  if (const auto order = poll.Winner()) return *order;

  absl::Status status = LookAhead(input, layout.dialect, [&](const RecordReader& reader) {
    if (reader.line() > header.rows.back().line && column < reader.cells().size()) {
      poll.Add(reader.cells()[column]);
    }
    return !poll.Winner();
  });
  if (!status.ok()) return status;
  if (const auto order = poll.Winner()) return *order;
  return Invalid(
      "line {}, column {}: no date in the file shows whether {} has the day or the month first; "
      "give --date-order dmy, mdy or ymd",
      header.rows.front().line, column + 1, Excerpt(CellAt(header.rows.front(), column)));
}

// A few such rows are skipped. If the first ones all are, the dates are misread or made up.
absl::Status CheckNotAllInFuture(const std::vector<SampleRow>& rows, size_t column) {
  const auto is_ahead = [now = Now()](const SampleRow& row) {
    return CheckTime(row.time, std::nullopt, now) == TimeFault::kFarInFuture;
  };
  if (rows.empty() || !std::ranges::all_of(rows, is_ahead)) return absl::OkStatus();
  return Invalid(
      "line {}: the times, such as {}, are more than a day in the future; see --time-unit and "
      "--date-order, or give --time-column none to take the rows as they come",
      rows.front().record->line, Excerpt(CellAt(*rows.front().record, column)));
}

// Finds which way time runs, and refuses a file in which times keep coming back with new values.
absl::Status FindDirection(const std::vector<SampleRow>& rows, TimeColumn& time) {
  int64_t rises_less_falls = 0;
  for (size_t i = 1; i < rows.size(); ++i) {
    if (rows[i].time != rows[i - 1].time)
      rises_less_falls += rows[i].time > rows[i - 1].time ? 1 : -1;
  }
  time.newest_first = rises_less_falls < 0;
  const std::vector<uint64_t> clashes = Clashes(rows, {});
  if (!AreMany(clashes.size(), rows.size())) return absl::OkStatus();
  return SharedTimesError(clashes.front());
}

absl::StatusOr<std::optional<TimeColumn>> FindTimeColumn(Input& input, const Header& header,
                                                         const TableOptions& options,
                                                         TableLayout& layout) {
  if (options.time_column == "none") return std::nullopt;
  std::optional<size_t> column = GuessTimeColumn(header, layout.numbers);
  if (!options.time_column.empty()) {
    const absl::StatusOr<size_t> named = FindColumn(header, options.time_column, "--time-column");
    if (!named.ok()) return named.status();
    column = *named;
  }
  if (!column) return std::nullopt;

  TimeColumn time{.column = *column,
                  .format = {options.time_unit, layout.numbers, {}, options.timezone}};
  if (!options.time_unit && header.columns[*column].kind == CellKind::kNumber) {
    const auto unit = GuessTimeUnit(header, *column, layout.numbers, layout.notes);
    if (!unit.ok()) return unit.status();
    time.format.unit = *unit;
  }
  if (time.format.unit) return time;

  const auto clock = std::ranges::find(header.columns, CellKind::kTimeOfDay, &Column::kind);
  const bool dates_only = std::ranges::none_of(header.rows, [&time](const TextRecord& row) {
    return CellAt(row, time.column).find(':') != std::string_view::npos;
  });
  if (clock != header.columns.end() && dates_only) {
    time.clock_column = clock - header.columns.begin();
  }
  const absl::StatusOr<DateOrder> order =
      options.date_order ? *options.date_order : FindDateOrder(input, header, layout, *column);
  if (!order.ok()) return order.status();
  time.format.date_order = *order;
  return time;
}

// Such as a logger's RECORD, which would raise an alarm whenever the logger starts again.
bool OnlyCountsRows(const Header& header, size_t column, NumberStyle style) {
  constexpr auto kNames =
      std::to_array<std::string_view>({"record", "index", "row", "scan", "no", "id"});
  const std::vector<std::string> words = NameWords(header.columns[column].name);
  if (words.size() != 1 || std::ranges::count(kNames, words.front()) == 0) return false;
  const std::vector<double> numbers = NumbersIn(header, column, style);
  const auto is_jump = [](double one, double next) { return std::abs(next - one) != 1; };
  return numbers.size() > 1 && std::ranges::adjacent_find(numbers, is_jump) == numbers.end();
}

// Long form may have columns that describe a line, and hold no channel's values.
bool SetAsideInLongForm(const Header& header, size_t column, TableLayout& layout) {
  const auto& [name, kind] = header.columns[column];
  const std::vector<std::string> words = NameWords(name);
  if (layout.name_columns.empty() || words.empty()) return false;
  constexpr double kGoodQuality = 192;
  if (words.back() == "quality" &&
      (kind == CellKind::kText ||
       std::ranges::count(NumbersIn(header, column, layout.numbers), kGoodQuality) > 0)) {
    layout.quality_column = column;
    layout.notes.push_back(std::format("values count as missing where {} is bad", Excerpt(name)));
    return true;
  }
  if (words.back() != "id" || kind != CellKind::kNumber) return false;
  layout.notes.push_back(std::format("left out {}, which numbers the lines", Excerpt(name)));
  return true;
}

// As pandas writes by default, and as an API wraps its list.
absl::Status CheckNotOneWrappedTable(const Header& header, const TableLayout& layout) {
  constexpr int kManyKeys = 8;
  const auto is_nested = [](const std::string& name) {
    return name.find('.') != std::string::npos;
  };
  if (!layout.dialect.keys || header.rows.size() > 1 ||
      std::ranges::count_if(layout.names, is_nested) <= kManyKeys ||
      (layout.time && !is_nested(layout.names[layout.time->column]))) {
    return absl::OkStatus();
  }
  return Invalid(
      "the JSON is one object with a table inside; give an object per row, as from "
      "to_json(orient=\"records\") or `jq '.data[]'`");
}

// The columns that are ignored, or have another use.
absl::StatusOr<std::vector<bool>> TakenColumns(const Header& header, const TableOptions& options,
                                               const TableLayout& layout) {
  std::vector<bool> taken(header.columns.size());
  for (const std::string& name : options.ignored_columns) {
    const absl::StatusOr<size_t> column = FindColumn(header, name, "--ignore");
    if (!column.ok()) return column.status();
    taken[*column] = true;
  }
  if (layout.time) {
    taken[layout.time->column] = true;
    taken[layout.time->clock_column.value_or(layout.time->column)] = true;
  }
  for (const size_t column : layout.name_columns) taken[column] = true;
  // InfluxDB's other columns only number and bound its tables.
  for (size_t i = 0; layout.annotated && i < taken.size(); ++i)
    taken[i] = header.columns[i].name != "_value";
  return taken;
}

absl::Status FindChannels(const Header& header, const TableOptions& options, TableLayout& layout) {
  const auto taken = TakenColumns(header, options, layout);
  if (!taken.ok()) return taken.status();
  std::vector<std::string> text_columns;
  for (size_t i = 0; i < header.columns.size(); ++i) {
    const auto& [name, kind] = header.columns[i];
    if ((*taken)[i] || (name.empty() && kind == CellKind::kMissing) ||
        SetAsideInLongForm(header, i, layout))
      continue;
    if (name.empty()) {
      layout.notes.push_back(std::format("left out column {}, which has no name", i + 1));
    } else if (OnlyCountsRows(header, i, layout.numbers)) {
      layout.notes.push_back(std::format("left out {}, which only counts the rows", Excerpt(name)));
    } else if (kind == CellKind::kNumber || kind == CellKind::kMissing) {
      layout.channel_columns.push_back(i);
    } else {
      text_columns.push_back(name);
      if (kind == CellKind::kText && !layout.label_column) layout.label_column = i;
    }
  }
  if (layout.channel_columns.empty()) {
    const std::string message =
        std::format("found no column of numbers from line {} on; see --separator and --header-line",
                    header.data_line);
    constexpr size_t kMostHeaderRows = 8;
    return header.rows.size() <= kMostHeaderRows ? TooShort(message) : Invalid("{}", message);
  }
  if (!text_columns.empty()) {
    layout.notes.push_back(std::format("left out {} of text: {}",
                                       Counted(text_columns.size(), "column"),
                                       QuoteSome(text_columns)));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<TableLayout> FindLayout(Input& input, const TableOptions& options) {
  absl::StatusOr<Sample> sample = PeekSample(input, options.separator);
  if (!sample.ok()) return sample.status();
  // They would make a column of numbers look like text.
  while (sample->records.size() > 2 && IsTotalsLabel(sample->records.back().cells.front()))
    sample->records.pop_back();
  TableLayout layout{.dialect = sample->dialect};

  const absl::StatusOr<Header> header = FindHeader(*sample, options, layout.notes);
  if (!header.ok()) return header.status();
  layout.header = header->record.cells;
  layout.data_line = header->data_line;
  for (const Column& column : header->columns) layout.names.push_back(column.name);

  const absl::StatusOr<NumberStyle> numbers =
      options.decimal_mark ? NumberStyle{*options.decimal_mark, true}
                           : FindNumberStyle(*header, layout.dialect.separator);
  if (!numbers.ok()) return numbers.status();
  layout.numbers = *numbers;

  auto time = FindTimeColumn(input, *header, options, layout);
  if (!time.ok()) return time.status();
  layout.time = *std::move(time);

  std::vector<SampleRow> rows;
  if (layout.time) {
    rows = TimedRows(*header, *layout.time);
  } else if (options.time_column.empty()) {
    layout.notes.emplace_back(
        "found no column of dates, so rows are taken as they come; see --time-column");
  }
  absl::Status status = CheckNotOneWrappedTable(*header, layout);
  if (status.ok() && layout.time) status = CheckNotAllInFuture(rows, layout.time->column);
  if (status.ok()) status = FindNameColumns(input, *header, rows, sample->partial, options, layout);
  if (status.ok()) status = FindChannels(*header, options, layout);
  layout.gathered = !layout.name_columns.empty() || (options.interval > 0s && !options.as_ticks);
  if (status.ok() && layout.time && !layout.gathered) {
    const absl::Status distinct = FindDirection(rows, *layout.time);
    layout.gathered = !distinct.ok() && options.interval > 0s;
    if (!layout.gathered) status = distinct;
  }
  if (!status.ok()) return status;
  return layout;
}

}  // namespace lockstep
