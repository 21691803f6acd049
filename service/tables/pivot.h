// Turns values that come one at a time, in any order, into rows. It holds 16 bytes for each.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <boost/container/deque.hpp>
#include <cstdint>
#include <optional>
#include <vector>

#include "service/base/huge_pages.h"
#include "service/base/rows.h"
#include "service/base/time.h"

namespace lockstep {

class Pivot {
 public:
  // With a positive interval, a row holds each channel's last value in it. Without, a row is one
  // time, and the first value of a channel counts.
  explicit Pivot(Duration interval = 0s) : interval_(interval) {}

  // Returns false if its row has already been given.
  [[gnu::always_inline]] bool Add(Time time, uint32_t channel, double value) {
    if (last_released_ && RowTime(time) <= *last_released_) return false;
    if (times_.empty() || times_[place_] != time) place_ = PlaceOf(time);
    // From its parts, since a copy through memory stalls the processor.
    cells_.push_back({place_, channel, value});
    return true;
  }
  // Lets Next give the rows so far. With `keep_newest`, more values may come for the last of them.
  void Release(bool keep_newest = false);
  // Valid until the next call.
  std::optional<Rows> Next(size_t max_rows, size_t channels);

  // Before the first Release, and only while in_order(): the rows after those that Peek last gave,
  // but for the newest, which may be incomplete. Valid until the next call of either.
  std::optional<Rows> Peek(size_t max_rows, size_t channels);

  // Since the last Release:
  bool in_order() const { return in_order_; }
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
  // In blocks, so that growing copies nothing.
  using Cells = boost::container::deque<
      Cell, HugePageAllocator<Cell>,
      boost::container::deque_options_t<boost::container::block_bytes<kHugePageBytes>>>;

  Time RowTime(Time time) const;
  uint32_t PlaceOf(Time time);
  void Sort();
  // Makes rows of the cells from `position` on, and moves it past them.
  std::optional<Rows> MakeRows(const Cells& cells, const std::vector<Time>& times,
                               std::optional<Time> end_time, size_t max_rows, size_t channels,
                               size_t& position);

  Duration interval_;
  Cells cells_;
  std::vector<Time> times_;
  // Of the latest value's time.
  uint32_t place_ = 0;
  // Empty for as long as times come in order.
  absl::flat_hash_map<int64_t, uint32_t> places_;  // by ToNanos
  bool in_order_ = true;
  size_t peeked_ = 0;

  Cells released_;
  std::vector<Time> released_times_;
  std::optional<Time> last_released_;
  size_t given_ = 0;
  std::vector<double> row_values_;
  std::vector<int64_t> row_times_;
};

}  // namespace lockstep
