// Finds where a table's rows begin, and what its columns are called and hold.
#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "service/tables/csv/records.h"
#include "service/tables/table.h"

namespace lockstep {

enum class CellKind { kMissing, kNumber, kDate, kTimeOfDay, kText };

struct Column {
  // Distinct, or empty if the header gives none.
  std::string name;
  // What most of its cells in the sample are, leaving aside the missing ones.
  CellKind kind = CellKind::kMissing;
};

struct Header {
  std::vector<Column> columns;
  // The header as it is written; no cells if there is none.
  TextRecord record;
  // The sample's rows of data.
  std::span<const TextRecord> rows;
  // Rows of data start on this line.
  uint64_t data_line = 0;
};

absl::StatusOr<Header> FindHeader(const Sample& sample, const TableOptions& options,
                                  std::vector<std::string>& notes);

// In any letter case, if there is no exact match. An error names the flag.
absl::StatusOr<size_t> FindColumn(const Header& header, const std::string& name,
                                  std::string_view flag);

bool IsMissing(std::string_view cell, const TableOptions& options);

// The cell in that column, or an empty one if the record is too short.
std::string_view CellAt(const TextRecord& record, size_t column);

// The lower-case words of a name: "Time (ms)" gives "time" and "ms".
std::vector<std::string> NameWords(std::string_view name);

// Whether the name is "time", "Timestamp (UTC)", "date" or the like.
bool IsTimeName(std::string_view name);

// Such as "Total" or "Average:", which begins a line that sums up the others.
bool IsTotalsLabel(std::string_view cell);

}  // namespace lockstep
