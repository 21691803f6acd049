// Tells old rows and late ticks that were sent before from those that the stream has missed.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "service/base/rows.h"
#include "service/ingest/time_rules.h"
#include "service/monitor/latest_rows.h"

namespace lockstep {

// For one batch. Only the stream's latest rows can be compared. Older ones count as sent before if
// the batch runs on into those, as a file that is sent again does.
class OldRows {
 public:
  explicit OldRows(const LatestRows& latest) : latest_(latest) {}

  // Returns the rows that are new, and counts the others.
  Rows Sift(const Rows& rows, size_t channels, const StreamPosition& position, Time now);
  // For a tick whose interval, which starts at `time`, is past.
  void AddTick(Time time, size_t column);

  // Those that the stream is not known to have.
  uint64_t dropped() const { return lacking_ + (matched_ ? 0 : forgotten_); }

 private:
  bool HasRow(const Rows& row);
  std::span<const double> RowAt(Time time);
  void Count(Time time, bool is_there);

  const LatestRows& latest_;
  // The last that was looked for, since ticks come many to a row.
  std::optional<Time> time_;
  std::span<const double> row_;
  bool matched_ = false;
  uint64_t lacking_ = 0;
  uint64_t forgotten_ = 0;
};

}  // namespace lockstep
