#include "service/tables/csv/long_form.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <array>
#include <map>
#include <numeric>
#include <set>
#include <string_view>
#include <utility>

#include "service/base/invalid.h"
#include "service/base/quoting.h"
#include "service/base/time.h"

namespace lockstep {
namespace {

// Last words of headings. These name channels whatever the table holds; the next may be notes.
constexpr auto kSureWords = std::to_array<std::string_view>(
    {"symbol", "ticker", "sym", "permno", "isin", "instrument", "sensor", "sensorid", "tag",
     "tagname", "metric", "series", "variable"});
constexpr auto kLikelyWords =
    std::to_array<std::string_view>({"name", "asset", "channel", "signal", "parameter", "point",
                                     "field", "key", "id", "device", "host", "instance"});
constexpr auto kNumberWords =
    std::to_array<std::string_view>({"id", "sensorid", "permno", "sensor", "tag", "tagindex"});
constexpr auto kUnlikelyWords =
    std::to_array<std::string_view>({"unit", "units", "quality", "status"});
constexpr auto kValueWords = std::to_array<std::string_view>({"value", "val", "reading"});
constexpr auto kInfluxColumns =
    std::to_array<std::string_view>({"", "result", "table", "_start", "_stop", "_time", "_value"});
// Of the other columns, only this many are tried as names.
constexpr size_t kMostTried = 32;
constexpr size_t kMostLongColumns = 10;

using Columns = std::vector<size_t>;

bool EndsIn(const Column& column, std::span<const std::string_view> last_words) {
  const std::vector<std::string> words = NameWords(column.name);
  return !words.empty() && std::ranges::count(last_words, words.back()) > 0;
}

bool SoundsLikeNames(const Column& column) {
  return EndsIn(column, kSureWords) || EndsIn(column, kLikelyWords);
}

// Looks for signs of long form, the surest first.
class Guess {
 public:
  Guess(const Header& header, const std::vector<SampleRow>& rows, const TableOptions& options,
        const TimeColumn& time)
      : header_(header), rows_(rows), options_(options), time_(time) {
    for (size_t i = 0; i < header.columns.size(); ++i) Classify(i);
    std::ranges::stable_sort(candidates_, {}, [&](size_t i) {
      const Column& column = header.columns[i];
      return std::tuple(EndsIn(column, kUnlikelyWords), !SoundsLikeNames(column),
                        column.kind != CellKind::kText);
    });
    candidates_.resize(std::min(candidates_.size(), kMostTried));
  }

  absl::StatusOr<Columns> NameColumns(Input& input, const Dialect& dialect, bool partial) const {
    if (candidates_.empty()) return Columns();
    if (Columns columns = ThatPartSharedTimes(); !columns.empty()) return columns;
    if (!named_.empty() && IsNameAndValue()) return named_;
    if (named_.empty() && values_.size() != 1) return Columns();

    // Ticks share no times, but their names take turns.
    for (const size_t column : values_.size() == 1 ? candidates_ : named_) {
      const Column& heading = header_.columns[column];
      if (!TakesTurns(column) || EndsIn(heading, kUnlikelyWords)) continue;
      if (EndsIn(heading, kSureWords) || HasPlainValue() ||
          (values_.size() == 1 && SoundsLikeNames(heading)))
        return Columns{column};
      return Invalid(
          "column {0} may name the channel of each line; give --name-column {0} or --name-column "
          "none",
          Excerpt(heading.name));
    }
    if (!partial && std::ranges::all_of(candidates_, [&](size_t i) { return CountNames(i) == 1; }))
      return Columns();
    const absl::StatusOr<Columns> restarts = ThatRestartsTime(input, dialect);
    return !restarts.ok() || restarts->empty() || named_.empty() ? restarts : named_;
  }

 private:
  void Classify(size_t i) {
    const Column& column = header_.columns[i];
    const bool ignored = std::ranges::any_of(
        options_.ignored_columns,
        [&](const std::string& name) { return FindColumn({.columns = {column}}, name, "").ok(); });
    if (ignored || i == time_.column || column.name.empty()) return;
    const bool is_number = column.kind == CellKind::kNumber;
    // Among many columns, ID is as likely to be Idaho.
    const bool numbers_things = is_number && header_.columns.size() <= kMostLongColumns &&
                                EndsIn(column, kNumberWords) && HasWholeNumbers(i);
    if (column.kind == CellKind::kText || numbers_things) candidates_.push_back(i);
    if (is_number && !numbers_things && !EndsIn(column, kUnlikelyWords)) values_.push_back(i);
    if (numbers_things ? CountNames(i) * 2 <= rows_.size()
                       : column.kind == CellKind::kText && SoundsLikeNames(column))
      named_.push_back(i);
  }

  bool HasWholeNumbers(size_t column) const {
    return std::ranges::all_of(rows_, [&](const SampleRow& row) {
      return std::ranges::all_of(CellAt(*row.record, column), absl::ascii_isdigit);
    });
  }

  size_t CountNames(size_t column) const {
    std::set<std::string_view> names;
    for (const SampleRow& row : rows_) names.insert(CellAt(*row.record, column));
    return names.size();
  }

  // A batch's name lasts for many rows, and a serial number never comes again.
  bool TakesTurns(size_t column) const {
    size_t changes = 0;
    for (size_t i = 1; i < rows_.size(); ++i)
      changes += CellAt(*rows_[i].record, column) != CellAt(*rows_[i - 1].record, column) ? 1 : 0;
    return changes * 3 > rows_.size() && CountNames(column) * 2 <= rows_.size();
  }

  bool HasPlainValue() const {
    return values_.size() == 1 && EndsIn(header_.columns[values_.front()], kValueWords);
  }

  // As in time,sensor,value, even if there is only one sensor so far.
  bool IsNameAndValue() const {
    if (values_.size() != 1) return false;
    const bool one_name = std::ranges::all_of(named_, [&](size_t i) { return CountNames(i) == 1; });
    if (one_name &&
        std::ranges::count(options_.known_channels, header_.columns[values_.front()].name) > 0)
      return false;
    return HasPlainValue() || std::ranges::any_of(named_, [&](size_t i) {
             return EndsIn(header_.columns[i], kSureWords);
           });
  }

  Columns ThatPartSharedTimes() const {
    const size_t plain_clashes = Clashes(rows_, {}).size();
    if (plain_clashes * 20 <= rows_.size()) return {};
    Columns columns = named_;
    size_t clashes = Clashes(rows_, columns).size();
    for (const size_t column : candidates_) {
      const bool serial = header_.columns[column].kind == CellKind::kNumber &&
                          CountNames(column) == rows_.size() && !columns.empty();
      if (clashes * 20 <= rows_.size() || serial || std::ranges::count(columns, column) > 0)
        continue;
      Columns more = columns;
      more.push_back(column);
      const size_t fewer = Clashes(rows_, more).size();
      if (fewer * 3 > clashes * 2) continue;
      columns = more;
      clashes = fewer;
    }
    return clashes * 2 <= plain_clashes ? columns : Columns();
  }

  // In a file that is sorted by channel, time starts again where the name changes.
  absl::StatusOr<Columns> ThatRestartsTime(Input& input, const Dialect& dialect) const {
    const bool rising = rows_.size() < 2 || rows_[1].time >= rows_[0].time;
    TimeReader times(time_.format);
    std::string joined;
    SampleRow previous = rows_.front();
    std::vector<std::string> cells = previous.record->cells;
    cells.resize(std::ranges::max(candidates_) + 1);
    Columns changed;
    absl::Status status = LookAhead(input, dialect, [&](const RecordReader& reader) {
      if (reader.line() <= previous.record->line || reader.cells().size() < cells.size())
        return true;
      const absl::StatusOr<Time> now = times.Read(time_.Text(reader.cells(), joined));
      if (!now.ok()) return true;
      // Further than mild disorder would take it.
      const Time middle = Midpoint(rows_.front().time, std::exchange(previous.time, *now));
      const bool restarts = rising ? *now < middle : *now > middle;
      for (const size_t column : candidates_) {
        if (cells[column] == reader.cells()[column]) continue;
        cells[column] = reader.cells()[column];
        if (restarts && changed.empty()) changed.push_back(column);
      }
      return changed.empty();
    });
    if (!status.ok()) return status;
    return changed;
  }

  const Header& header_;
  const std::vector<SampleRow>& rows_;
  const TableOptions& options_;
  const TimeColumn& time_;
  Columns candidates_;  // that may name channels, the likeliest first
  Columns named_;       // those of them whose headings say so
  Columns values_;
};

}  // namespace

std::vector<SampleRow> TimedRows(const Header& header, const TimeColumn& time) {
  TimeReader reader(time.format);
  std::string joined;
  std::vector<SampleRow> rows;
  for (const TextRecord& record : header.rows) {
    const absl::StatusOr<Time> read = reader.Read(time.Text(record.cells, joined));
    if (read.ok()) rows.push_back({&record, *read});
  }
  return rows;
}

std::vector<uint64_t> Clashes(const std::vector<SampleRow>& rows,
                              const std::vector<size_t>& columns) {
  std::map<std::pair<Time, std::string>, const TextRecord*> seen;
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
                             bool partial, const TableOptions& options, TableLayout& layout) {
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
  if (rows.empty()) return absl::OkStatus();
  const auto guessed =
      Guess(header, rows, options, *layout.time).NameColumns(input, layout.dialect, partial);
  columns = guessed.value_or(columns);
  std::ranges::sort(columns);
  return guessed.status();
}

}  // namespace lockstep
