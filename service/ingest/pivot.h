// Turns values that come one at a time, in any order, into rows. It holds 16 bytes for each.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <optional>
#include <vector>

#include "service/monitor/entry.h"

namespace lockstep {

class Pivot {
 public:
  // With a positive interval, a row holds each channel's last value in it. Without, a row is one
  // time, and the first value of a channel counts.
  explicit Pivot(int64_t interval = 0) : interval_(interval) {}

  // Returns false if its row has already been given.
  bool Add(int64_t time, uint32_t channel, double value);
  // Lets Next give the rows so far. With `keep_newest`, more values may come for the last of them.
  void Release(bool keep_newest = false);
  // Valid until the next call.
  std::optional<Rows> Next(size_t max_rows, size_t channels);

  // Since the last Release:
  size_t values() const { return cells_.size(); }
  size_t times() const { return times_.size(); }

  // Of the values that were released: how many differ from their channel's first at that time.
  size_t CountClashes(size_t channels) const;
  std::optional<double> FractionGiven() const;

 private:
  struct Cell {
    uint32_t time;  // its place in times_
    uint32_t channel;
    double value;
  };

  int64_t RowTime(int64_t time) const;
  uint32_t PlaceOf(int64_t time);
  void Sort();

  int64_t interval_;
  std::vector<Cell> cells_;
  std::vector<int64_t> times_;
  // Empty for as long as times come in order.
  absl::flat_hash_map<int64_t, uint32_t> places_;
  bool in_order_ = true;

  std::vector<Cell> released_;
  std::vector<int64_t> released_times_;
  std::optional<int64_t> last_released_;
  size_t given_ = 0;
  std::vector<double> row_values_;
  std::vector<int64_t> row_times_;
};

}  // namespace lockstep
