#include "service/tables/csv/row_parser.h"

#include <absl/container/flat_hash_set.h>
#include <absl/strings/ascii.h>
#include <absl/strings/match.h>

#include <algorithm>
#include <cmath>
#include <format>
#include <limits>
#include <utility>

#include "service/base/errors.h"
#include "service/base/invalid.h"
#include "service/base/quoting.h"
#include "service/base/time.h"
#include "service/base/wording.h"
#include "service/tables/csv/header.h"

namespace lockstep {
namespace {

constexpr double kNoValue = std::numeric_limits<double>::quiet_NaN();
constexpr size_t kValuesAtOnce = 1024;

// As OPC has it, in words or as a number.
bool IsBadQuality(std::string_view quality) {
  constexpr double kLeastUsable = 64;
  return absl::StartsWithIgnoreCase({quality.data(), quality.size()}, "bad") ||
         ParseNumber(quality, {}).value_or(kLeastUsable) < kLeastUsable;
}

}  // namespace

RowParser::RowParser(Input input, TableLayout layout, TableOptions options)
    : input_(std::move(input)),
      layout_(std::move(layout)),
      options_(std::move(options)),
      records_(input_, layout_.dialect),
      time_column_(layout_.time.value_or(TimeColumn())),
      times_(time_column_.format) {}

absl::StatusOr<bool> RowParser::Next() {
  while (!has_new_header_ && records_.Next()) {
    if (!IsData()) continue;
    if (IsTotals()) {
      ++totals_;
      continue;
    }
    if ((input_.growing() || layout_.annotated) && IsNewHeader()) {
      has_new_header_ = input_.growing() && input_.seekable();
      if (has_new_header_) break;
      return Invalid(
          "line {} begins a table with other columns; save each table as a file of its own",
          line());
    }
    if (records_.cells().size() == layout_.names.size()) return true;
    const absl::Status width = CheckWidth();
    if (width.ok()) return true;
    if (absl::Status status = records_.Tolerate(width, "skipped a line"); !status.ok())
      return status;
  }
  if (!records_.status().ok()) return records_.status();
  return false;
}

[[gnu::always_inline]] inline bool RowParser::IsData() const {
  const auto cells = records_.cells();
  if (records_.line() < layout_.data_line) return false;
  if (cells.front().starts_with('#') && (layout_.annotated || cells.size() < layout_.names.size()))
    return false;
  if (!layout_.time && !input_.growing()) return true;
  // Files that were joined end to end repeat their header.
  const auto without_mark = [](std::string_view cell) {
    return cell.substr(cell.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0);
  };
  if (std::ranges::equal(cells, layout_.header, {}, without_mark)) return false;
  if (!layout_.time) return true;
  const auto is_missing = [](std::string_view cell) { return IsMissing(cell); };
  return !std::ranges::all_of(cells, is_missing);
}

// Its label stands in place of its time, or else first.
bool RowParser::IsTotals() const {
  const auto cells = records_.cells();
  const bool has_time_cell =
      layout_.time && time_column_.column < cells.size() && !cells[time_column_.column].empty();
  const std::string_view label = cells[has_time_cell ? time_column_.column : 0];
  if (!IsTotalsLabel(label)) return false;
  // In a column of names, MAX or SUM may be a ticker or a gene.
  return layout_.time || layout_.channel_columns.front() == 0 ||
         absl::AsciiStrToLower(std::string(label)).contains("total");
}

std::vector<std::string> RowParser::TakeNotes() {
  std::vector<std::string> notes = records_.TakeNotes();
  if (totals_ > 0)
    notes.push_back(
        std::format("passed over {} of totals", Counted(std::exchange(totals_, 0), "line")));
  return notes;
}

// One with no time or number where that belongs, and with a name from the old header.
bool RowParser::IsNewHeader() const {
  const auto cells = records_.cells();
  if (layout_.dialect.keys || cells.size() < 2) return false;
  const size_t column = layout_.time ? time_column_.column : layout_.channel_columns.front();
  const std::string_view telling = column < cells.size() ? cells[column] : "";
  if (LooksLikeNumber(telling) || ParseWrittenTime(telling)) return false;
  absl::flat_hash_set<std::string> names;
  for (const std::string& name : layout_.header) {
    if (!name.empty() && !LooksLikeNumber(name)) names.insert(absl::AsciiStrToLower(name));
  }
  return std::ranges::any_of(cells, [&](std::string_view cell) {
    return names.contains(absl::AsciiStrToLower(std::string(cell)));
  });
}

// One mistyped time would make every later row late. A second one like it is believed.
absl::Status RowParser::CheckNoLeap(Time time) {
  const Duration step = Elapsed(last_time_, time);
  // In floating point, which no mistyped year overflows.
  const Seconds jump = Seconds(time.time_since_epoch()) - last_time_.time_since_epoch();
  const bool leaps = last_step_ > 0s && jump > 10 * last_step_ && time > Now() + 10min;
  const std::optional<Time> doubted =
      std::exchange(doubted_time_, leaps ? std::optional(time) : std::nullopt);
  if (leaps && doubted.value_or(time) >= time)
    return Invalid("it is far ahead of the clock and of the line before");
  if (step > 0s && step < kLongestDuration && !last_time_text_.empty()) last_step_ = step;
  return absl::OkStatus();
}

absl::Status RowParser::CheckWidth() const {
  const auto cells = records_.cells();
  // The header may end in a separator that this row lacks, or the other way round.
  const size_t width = layout_.names.size();
  const size_t needed = layout_.names.back().empty() ? width - 1 : width;
  size_t filled = cells.size();
  while (filled > width && cells[filled - 1].empty()) --filled;
  if (filled >= needed && filled <= width) return absl::OkStatus();
  return Invalid("line {} has {}, but the table has {}", records_.line(), Counted(filled, "cell"),
                 Counted(needed, "column"));
}

absl::StatusOr<bool> RowParser::ReadTime(Time& time, bool same_row) {
  if (!layout_.time) return true;
  const std::string_view text = time_column_.Text(records_.cells(), joined_);
  if (!same_row || text.empty() || text != last_time_text_) return ReadNewTime(text, time);
  time = last_time_;
  return true;
}

absl::StatusOr<bool> RowParser::ReadNewTime(std::string_view text, Time& time) {
  const absl::StatusOr<Time> read = times_.Read(text);
  const absl::Status fault = read.ok() && input_.growing() ? CheckNoLeap(*read) : read.status();
  if (!fault.ok()) {
    absl::Status status =
        records_.Tolerate(ErrorAt(Place(time_column_.column), fault), "skipped a line");
    if (!status.ok()) return status;
    return false;
  }
  last_time_text_ = text;
  time = last_time_ = *read;
  return true;
}

absl::Status RowParser::ReadValues(double* values) {
  if (layout_.quality_column && IsBadQuality(cell(*layout_.quality_column))) {
    std::fill_n(values, layout_.channel_columns.size(), kNoValue);
    return absl::OkStatus();
  }
  if (records_.records_before() >= short_values_end_) ParseShortValues();
  const size_t width = layout_.channel_columns.size();
  const double* const parsed = short_values_.data() + short_values_.size() -
                               (short_values_end_ - records_.records_before()) * width;
  for (size_t i = 0; i < width; ++i) {
    values[i] = parsed[i];
    if (!std::isnan(values[i])) continue;
    if (absl::Status status = ReadOtherValue(layout_.channel_columns[i], values[i]); !status.ok())
      return status;
  }
  return absl::OkStatus();
}

// For many records at once, since one may have too few to fill a vector.
void RowParser::ParseShortValues() {
  const size_t width = layout_.channel_columns.size();
  const size_t records = 1 + std::min(records_.records_ahead(), kValuesAtOnce / width);
  short_values_end_ = records_.records_before() + records;
  decimals_.Resize(records * width);
  // A number such as -999 may be a spelling of "missing".
  const bool numbers_are_values = options_.missing_spellings.empty();
  size_t index = 0;
  for (size_t i = 0; i < records; ++i) {
    const auto cells = i == 0 ? records_.cells() : records_.cells_ahead(i - 1);
    for (const size_t column : layout_.channel_columns) {
      if (numbers_are_values && column < cells.size()) {
        decimals_.Set(index++, cells[column]);
      } else {
        decimals_.SetEmpty(index++);
      }
    }
  }
  short_values_ = decimals_.Parse(layout_.numbers.mark);
}

absl::Status RowParser::ReadOtherValue(size_t column, double& value) {
  const std::string_view text = cell(column);
  if (options_.missing_spellings.empty() && ParseBareNumber(text, layout_.numbers.mark, value))
    return absl::OkStatus();
  const std::optional<double> read =
      IsMissing(text, options_) ? kNoValue : ParseNumber(text, layout_.numbers);
  value = read.value_or(kNoValue);
  if (read) return absl::OkStatus();
  return records_.Tolerate(NotANumber(text, column), "took a cell as missing");
}

absl::Status RowParser::NotANumber(std::string_view cell, size_t column) const {
  return Invalid("{}: {} is not a number; {}", Place(column), Excerpt(cell),
                 LooksLikeNumber(cell)
                     ? "its marks differ from those of the rows before, so see --decimal"
                     : "--missing reads it as no value, and --ignore leaves the column out");
}

std::string RowParser::Place(size_t column) const {
  const std::string name = Excerpt(layout_.names[column]);
  return layout_.dialect.keys ? std::format("line {}, key {}", line(), name)
                              : std::format("line {}, column {} ({})", line(), column + 1, name);
}

std::string Summary(const TableLayout& layout, const std::vector<std::string>& channels) {
  std::string summary =
      std::format("found {}: {}", Counted(channels.size(), "channel"), QuoteSome(channels));
  std::vector<std::string> names;
  names.reserve(layout.name_columns.size());
  for (const size_t column : layout.name_columns) names.push_back(layout.names[column]);
  if (!names.empty()) summary += "; long form, named by " + QuoteSome(names);
  if (!layout.time) return summary;
  summary += "; times from " + Excerpt(layout.names[layout.time->column]);
  if (const auto clock = layout.time->clock_column)
    summary += " and " + Excerpt(layout.names[*clock]);
  return summary + (layout.time->newest_first ? ", newest first" : "");
}

}  // namespace lockstep
