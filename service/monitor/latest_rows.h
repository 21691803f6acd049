// A stream's latest rows, as they were sent.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "lockstep/v1/config.pb.h"
#include "service/base/archive.h"
#include "service/base/rows.h"
#include "service/base/time.h"

namespace lockstep {

// Its names point into the config.
using ColumnIndex = std::unordered_map<std::string_view, size_t>;
ColumnIndex ColumnsByName(const v1::StreamConfig& config);

class LatestRows {
 public:
  static constexpr uint64_t kRows = 193;

  explicit LatestRows(size_t channels);

  // Takes those before `end_row` that it lacks. `rows` start at `first_row`.
  void KeepUpTo(uint64_t end_row, const Rows& rows, uint64_t first_row);
  void Reconfigure(const v1::StreamConfig& old, const v1::StreamConfig& next);

  uint64_t rows() const { return rows_; }
  // NaN, or nothing, for a row that is no longer kept.
  double Value(uint64_t row, size_t column) const;
  std::optional<int64_t> TimeOf(uint64_t row) const;
  // Empty if no row that is kept has this time.
  std::span<const double> RowAt(Time time) const;
  // Whether a row of this time may have been among those that are no longer kept.
  bool MayHaveForgotten(Time time) const;

  void Persist(Archive& archive);

 private:
  size_t channels_;
  uint64_t rows_ = 0;
  bool has_times_ = false;
  // Rings.
  std::vector<double> values_;
  std::vector<int64_t> times_;
};

}  // namespace lockstep
