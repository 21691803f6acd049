// Works out from the first lines of a file how to read the rest.
#pragma once

#include <absl/status/statusor.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "service/base/numbers.h"
#include "service/tables/csv/records.h"
#include "service/tables/input.h"
#include "service/tables/table.h"
#include "service/tables/time_reader.h"

namespace lockstep {

struct TimeColumn {
  size_t column = 0;
  // Set if the time of day has a column of its own.
  std::optional<size_t> clock_column;
  TimeFormat format;
  bool newest_first = false;

  // The text of a row's time. It may be kept in `joined`.
  template <typename Cells>
  std::string_view Text(const Cells& cells, std::string& joined) const {
    if (std::max(column, clock_column.value_or(0)) >= cells.size()) return "";
    if (!clock_column) return cells[column];
    return joined.assign(cells[column]).append(" ").append(cells[*clock_column]);
  }
};

struct TableLayout {
  Dialect dialect;
  NumberStyle numbers;
  // The header's cells as they are written.
  std::vector<std::string> header;
  uint64_t data_line = 0;
  // One per column; empty for a column without one.
  std::vector<std::string> names;
  std::vector<size_t> channel_columns;
  // In wide form, the first column of text. It may yet turn out to name the channel.
  std::optional<size_t> label_column;
  // Only in long form: together, these name the channel.
  std::vector<size_t> name_columns;
  // In long form: whether the line's values are to be trusted.
  std::optional<size_t> quality_column;
  // Whether several of its lines make one row.
  bool gathered = false;
  // Whether lines that begin with # annotate the table, however many cells they have.
  bool annotated = false;
  std::optional<TimeColumn> time;
  std::vector<std::string> notes;
};

// Leaves the input at its start. It reads past the first lines only where those leave the order of
// dates, or the form, in doubt.
absl::StatusOr<TableLayout> FindLayout(Input& input, const TableOptions& options);

}  // namespace lockstep
