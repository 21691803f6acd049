// Tells long form, which has a row per time and name, from a wide table with columns of text.
#pragma once

#include <absl/status/status.h>

#include <cstdint>
#include <vector>

#include "service/base/time.h"
#include "service/tables/csv/header.h"
#include "service/tables/csv/layout.h"

namespace lockstep {

struct SampleRow {
  const TextRecord* record;
  Time time;
};

// The sample's rows whose times can be read.
std::vector<SampleRow> TimedRows(const Header& header, const TimeColumn& time);

// The lines that differ from an earlier one with the same time and the same cells in `columns`.
std::vector<uint64_t> Clashes(const std::vector<SampleRow>& rows,
                              const std::vector<size_t>& columns);

// Whether so many rows share a time that the file must have been misread.
inline bool AreMany(uint64_t clashes, uint64_t rows) {
  return clashes >= 2 && clashes * 5 >= rows * 2;
}
absl::Status SharedTimesError(uint64_t line);

// Sets the layout's name_columns and `annotated`. `partial` says that the file may have more rows.
absl::Status FindNameColumns(Input& input, const Header& header, const std::vector<SampleRow>& rows,
                             bool partial, const TableOptions& options, TableLayout& layout);

}  // namespace lockstep
