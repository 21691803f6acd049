// A family of channel sets that the localized squared-sum test runs over.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "service/base/archive.h"
#include "service/detect/regions/interval_match.h"
#include "service/stats/dyadic_sums.h"

namespace lockstep {

// Channels laid out on a grid.
struct Grid {
  std::vector<uint32_t> shape;      // two or three lengths; empty if there is no grid
  std::vector<uint32_t> positions;  // in the scan order, of each cell; the last axis runs fastest
};

// What is known about how a stream's channels belong together, by position in the scan order.
struct Arrangement {
  size_t channels = 0;
  std::vector<Interval> groups;
  std::vector<std::vector<uint32_t>> sets;
  Grid grid;
};

class Regions {
 public:
  // So many consecutive regions, which together have this share of the prior.
  struct Kind {
    size_t count;
    double share;
  };

  virtual ~Regions() = default;

  virtual std::vector<Kind> Kinds() const = 0;
  virtual std::vector<uint32_t> Members(size_t region) const = 0;

  // Writes one sum per region. Both arrays have 2 kLanes of zeros past their padding.
  virtual void Sum(const Floats& values, Floats& sums) = 0;

  // When the channels change, returns the old regions that new ones take after.
  virtual std::vector<IntervalMatch> Persist(Archive& /*archive*/) { return {}; }
};

// Runs of neighbours at every scale, the groups, and the whole stream.
std::unique_ptr<Regions> MakeIntervalRegions(const Arrangement& arrangement);
std::unique_ptr<Regions> MakeSetRegions(const Arrangement& arrangement);
// Boxes whose sides are powers of two, within a factor of two of each other, at half-side shifts.
std::unique_ptr<Regions> MakeBoxRegions(const Arrangement& arrangement);

}  // namespace lockstep
