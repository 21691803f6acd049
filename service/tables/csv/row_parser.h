// Gives the rows of data in CSV or JSON as they stand in the file.
#pragma once

#include <absl/status/statusor.h>

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "service/base/time.h"
#include "service/tables/csv/layout.h"
#include "service/tables/csv/short_decimals.h"

namespace lockstep {

class RowParser {
 public:
  RowParser(Input input, TableLayout layout, TableOptions options);
  RowParser(const RowParser&) = delete;
  RowParser& operator=(const RowParser&) = delete;

  // False at the end of the file.
  absl::StatusOr<bool> Next();

  // These are about the row that Next has moved to.
  uint64_t line() const { return records_.line(); }
  std::string_view cell(size_t column) const { return records_.cells()[column]; }
  // With `same_row`, the text of the row before gives its time again, even in a repeated hour.
  // False if the row is to be skipped.
  absl::StatusOr<bool> ReadTime(Time& time, bool same_row = false);
  // One for each of the layout's channel columns.
  absl::Status ReadValues(double* values);
  std::string Place(size_t column) const;

  // A followed file stops growing where it goes on with other columns.
  bool growing() const { return input_.growing() && !has_new_header_; }
  uint64_t lines_before_header() const {
    return has_new_header_ && !input_.file().was_replaced() ? options_.skipped_lines + line() - 1
                                                            : 0;
  }
  std::optional<double> FractionRead() const { return input_.FractionRead(); }
  std::vector<std::string> TakeNotes();
  const TableLayout& layout() const { return layout_; }

 private:
  bool IsData() const;
  bool IsTotals() const;
  bool IsNewHeader() const;
  absl::Status CheckWidth() const;
  absl::Status CheckNoLeap(Time time);
  absl::StatusOr<bool> ReadNewTime(std::string_view text, Time& time);
  void ParseShortValues();
  absl::Status ReadOtherValue(size_t column, double& value);
  absl::Status NotANumber(std::string_view cell, size_t column) const;

  Input input_;
  const TableLayout layout_;
  const TableOptions options_;
  RecordReader records_;
  TimeColumn time_column_;
  TimeReader times_;
  std::string joined_;
  std::string last_time_text_;
  Time last_time_;
  Duration last_step_{};
  std::optional<Time> doubted_time_;
  ShortDecimals decimals_;
  // What it has made of the records up to short_values_end_.
  std::span<const double> short_values_;
  uint64_t short_values_end_ = 0;
  bool has_new_header_ = false;
  uint64_t totals_ = 0;
};

// What the table's reader understood.
std::string Summary(const TableLayout& layout, const std::vector<std::string>& channels);

}  // namespace lockstep
