// Gives the rows of data in CSV or JSON as they stand in the file.
#pragma once

#include <absl/status/statusor.h>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "service/ingest/layout.h"

namespace lockstep {

class RowParser {
 public:
  RowParser(Input input, Layout layout, TableOptions options);
  RowParser(const RowParser&) = delete;
  RowParser& operator=(const RowParser&) = delete;

  // False at the end of the file.
  absl::StatusOr<bool> Next();

  // These are about the row that Next has moved to.
  uint64_t line() const { return records_.line(); }
  std::string_view cell(size_t column) const { return records_.cells()[column]; }
  // With `same_row`, the text of the row before gives its time again, even in a repeated hour.
  absl::Status ReadTime(int64_t& time, bool same_row = false);
  // One for each of the layout's channel columns.
  absl::Status ReadValues(double* values) const;
  std::string Place(size_t column) const;

  const Input& input() const { return input_; }
  const Layout& layout() const { return layout_; }

 private:
  bool IsData() const;
  absl::Status CheckWidth() const;
  absl::Status NotANumber(std::string_view cell, size_t column) const;

  Input input_;
  const Layout layout_;
  const TableOptions options_;
  RecordReader records_;
  TimeColumn time_column_;
  TimeReader times_;
  std::string joined_;
  std::string last_time_text_;
  int64_t last_time_ = 0;
};

// What the table's reader understood.
std::string Summary(const Layout& layout, const std::vector<std::string>& channels);

}  // namespace lockstep
