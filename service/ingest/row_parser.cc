#include "service/ingest/row_parser.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "service/ingest/header.h"
#include "service/ingest/message.h"

namespace lockstep {

RowParser::RowParser(Input input, Layout layout, TableOptions options)
    : input_(std::move(input)),
      layout_(std::move(layout)),
      options_(std::move(options)),
      records_(input_, layout_.dialect),
      time_column_(layout_.time.value_or(TimeColumn())),
      times_(time_column_.format) {}

absl::StatusOr<bool> RowParser::Next() {
  while (records_.Next()) {
    if (!IsData()) continue;
    if (absl::Status status = CheckWidth(); !status.ok()) return status;
    return true;
  }
  if (!records_.status().ok()) return records_.status();
  return false;
}

bool RowParser::IsData() const {
  const auto& cells = records_.cells();
  if (records_.line() < layout_.data_line) return false;
  if (cells.front().starts_with('#') && (layout_.annotated || cells.size() < layout_.names.size()))
    return false;
  if (!layout_.time) return true;
  // Files that were joined end to end repeat their header.
  if (std::ranges::equal(cells, layout_.header)) return false;
  const auto is_missing = [](std::string_view cell) { return IsMissing(cell); };
  return !std::ranges::all_of(cells, is_missing);
}

absl::Status RowParser::CheckWidth() const {
  const auto& cells = records_.cells();
  // The header may end in a separator that this row lacks, or the other way round.
  const size_t width = layout_.names.size();
  const size_t needed = layout_.names.back().empty() ? width - 1 : width;
  size_t filled = cells.size();
  while (filled > width && cells[filled - 1].empty()) --filled;
  if (filled >= needed && filled <= width) return absl::OkStatus();
  return Invalid("line {} has {}, but the table has {}", records_.line(), Counted(filled, "cell"),
                 Counted(needed, "column"));
}

absl::Status RowParser::ReadTime(int64_t& time, bool same_row) {
  if (!layout_.time) return absl::OkStatus();
  const std::string_view text = time_column_.Text(records_.cells(), joined_);
  if (!same_row || text.empty() || text != last_time_text_) {
    const absl::StatusOr<int64_t> read = times_.Read(text);
    if (!read.ok()) return ErrorAt(Place(time_column_.column), read.status());
    last_time_text_ = text;
    last_time_ = *read;
  }
  time = last_time_;
  return absl::OkStatus();
}

absl::Status RowParser::ReadValues(double* values) const {
  const std::string_view* cells = records_.cells().data();
  const char mark = layout_.numbers.mark;
  // A number such as -999 may be a spelling of "missing".
  const bool numbers_are_values = options_.missing_spellings.empty();
  double* value = values;
  for (const size_t column : layout_.channel_columns) {
    const std::string_view cell = cells[column];
    if (!numbers_are_values || !ParseBareNumber(cell, mark, *value)) {
      const std::optional<double> other = IsMissing(cell, options_)
                                              ? std::numeric_limits<double>::quiet_NaN()
                                              : ParseNumber(cell, layout_.numbers);
      if (!other) return NotANumber(cell, column);
      *value = *other;
    }
    ++value;
  }
  return absl::OkStatus();
}

absl::Status RowParser::NotANumber(std::string_view cell, size_t column) const {
  return Invalid("{}: {} is not a number; {}", Place(column), Excerpt(cell),
                 LooksLikeNumber(cell)
                     ? "its marks differ from those of the rows before, so see --decimal"
                     : "--missing reads it as no value, and --ignore leaves the column out");
}

std::string RowParser::Place(size_t column) const {
  const std::string name = Excerpt(layout_.names[column]);
  return layout_.dialect.keys ? fmt::format("line {}, key {}", line(), name)
                              : fmt::format("line {}, column {} ({})", line(), column + 1, name);
}

std::string Summary(const Layout& layout, const std::vector<std::string>& channels) {
  std::string summary =
      fmt::format("found {}: {}", Counted(channels.size(), "channel"), QuoteSome(channels));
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
