// Sums of one vector over overlapping intervals of every scale, in linear time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "service/base/fields.h"
#include "service/base/lanes.h"

namespace lockstep {

// Positions [begin, end).
struct Interval {
  uint32_t begin = 0;
  uint32_t end = 0;

  uint32_t size() const { return end - begin; }
  bool operator==(const Interval&) const = default;

  LOCKSTEP_FIELDS(Interval, begin, end)
};

// The intervals have lengths 2, 4, 8, 12, 16, 24, 32, 48, ... Those of one length start every
// half to sixth of that length, so that any run of positions is nearly matched by one of them.
// They are built from a pyramid of dyadic blocks, and number about 3.25 per position.
class DyadicSums {
 public:
  // The intervals of one length: intervals()[first, first + count).
  struct Scale {
    uint32_t level;   // a block holds 2^level positions
    uint32_t blocks;  // blocks in an interval
    uint32_t first;
    uint32_t count;
  };

  // Takes the lengths up to `longest`, and then the `extra` intervals.
  DyadicSums(size_t size, size_t longest, std::span<const Interval> extra = {});

  const std::vector<Interval>& intervals() const { return intervals_; }
  const std::vector<Scale>& scales() const { return scales_; }
  std::span<const Interval> extra() const { return std::span(intervals_).subspan(first_extra_); }

  // Zeroed arrays with the padding that Sum needs.
  Floats MakeValues() const;
  Floats MakeSums() const;

  // Writes one sum per interval, then zeros. The padding of `values` must be 0.
  void Sum(const Floats& values, Floats& sums);

 private:
  size_t size_;
  size_t first_extra_ = 0;
  std::vector<Interval> intervals_;
  std::vector<Scale> scales_;
  std::vector<Floats> levels_;  // the blocks of levels 1, 2, ...
};

}  // namespace lockstep
