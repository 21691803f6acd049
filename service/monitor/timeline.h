// A stream's row count and times: when recent rows happened, and how many rows a duration is.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "lockstep/v1/config.pb.h"
#include "service/base/archive.h"
#include "service/base/time.h"

namespace lockstep {

class Timeline {
 public:
  // The times that are kept, which is as far back as an onset can be.
  static constexpr size_t kRecentRows = 512;

  // Returns the length of the gap before this row, in usual steps, or 0 if there is none.
  double AddRow(std::optional<Time> time);

  uint64_t rows() const { return rows_; }
  // For one of the recent rows, in a stream with times.
  std::optional<Time> TimeOf(uint64_t row) const;
  std::optional<Time> last_time() const { return TimeOf(rows_ - 1); }

  // Nothing for an unset span, or for a duration while the spacing of rows is not known.
  std::optional<double> RowsIn(const v1::Span& span) const;
  std::optional<double> RowsIn(double seconds) const;

  void Persist(Archive& archive);

 private:
  uint64_t rows_ = 0;
  double spacing_seconds_ = 0;  // the mean, nights and weekends included
  double step_seconds_ = 0;     // what is usual while the feed runs
  uint64_t gaps_in_a_row_ = 0;
  std::vector<Time> times_;  // a ring; empty in a stream without times
};

}  // namespace lockstep
