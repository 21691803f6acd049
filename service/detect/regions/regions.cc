#include "service/detect/regions/regions.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <set>

namespace lockstep {
namespace {

// The groups that users name get this share of the prior.
constexpr double kGroupShare = 0.3;
constexpr uint32_t kFewestCells = 4;

// The whole stream, then the groups that add something to it.
std::vector<Interval> NamedIntervals(const Arrangement& arrangement) {
  std::vector<Interval> named = {{0, static_cast<uint32_t>(arrangement.channels)}};
  for (const Interval group : arrangement.groups) {
    if (group.size() > 1 && group.size() < arrangement.channels && group != named.back())
      named.push_back(group);
  }
  return named;
}

class IntervalRegions final : public Regions {
 public:
  explicit IntervalRegions(const Arrangement& arrangement)
      : dyadic_(arrangement.channels, arrangement.channels - 1, NamedIntervals(arrangement)) {}

  // Each length is as likely as any other, and so is the whole stream.
  std::vector<Kind> Kinds() const override {
    const size_t groups = dyadic_.extra().size() - 1;
    const double per_length =
        (groups > 0 ? 1 - kGroupShare : 1) / static_cast<double>(dyadic_.scales().size() + 1);
    std::vector<Kind> kinds;
    for (const DyadicSums::Scale& scale : dyadic_.scales())
      kinds.push_back({scale.count, per_length});
    kinds.push_back({1, per_length});
    kinds.push_back({groups, kGroupShare});
    return kinds;
  }

  std::vector<uint32_t> Members(size_t region) const override {
    std::vector<uint32_t> members(dyadic_.intervals()[region].size());
    std::iota(members.begin(), members.end(), dyadic_.intervals()[region].begin);
    return members;
  }

  void Sum(const Floats& values, Floats& sums) override { dyadic_.Sum(values, sums); }

  std::vector<IntervalMatch> Persist(Archive& archive) override {
    std::vector<Interval> intervals = dyadic_.intervals();
    archive.Resized("intervals", intervals);
    if (archive.map() == nullptr) return {};
    return MatchIntervals(intervals, dyadic_.intervals(), *archive.map());
  }

 private:
  DyadicSums dyadic_;
};

class SetRegions final : public Regions {
 public:
  explicit SetRegions(const Arrangement& arrangement) : sets_(arrangement.sets) {}

  std::vector<Kind> Kinds() const override { return {{sets_.size(), 1}}; }
  std::vector<uint32_t> Members(size_t region) const override { return sets_[region]; }

  void Sum(const Floats& values, Floats& sums) override {
    std::ranges::transform(sets_, sums.begin(), [&](const std::vector<uint32_t>& set) {
      float sum = 0;
      for (const uint32_t channel : set) sum += values[channel];
      return sum;
    });
  }

 private:
  std::vector<std::vector<uint32_t>> sets_;
};

// Each box is eight look-ups in a table of sums from the grid's corner. A flat grid has a first
// axis of length 1.
class BoxRegions final : public Regions {
 public:
  explicit BoxRegions(const Grid& grid) : positions_(grid.positions) {
    if (grid.shape.empty()) return;
    std::ranges::copy_backward(grid.shape, shape_.end());
    table_.resize(Corner({shape_[0], shape_[1], shape_[2]}) + 1);
    std::set<Point> all_sides;
    for (uint32_t side = 1; side < 2 * std::ranges::max(shape_); side *= 2) {
      for (uint32_t doubled = 0; doubled < 8; ++doubled) {
        Point sides;
        for (size_t axis = 0; axis < 3; ++axis)
          sides[axis] = std::min(side << (doubled >> axis & 1), shape_[axis]);
        if (sides[0] * sides[1] * sides[2] >= kFewestCells) all_sides.insert(sides);
      }
    }
    for (const Point& sides : all_sides) AddBoxes(sides, 1 / static_cast<double>(all_sides.size()));
  }

  std::vector<Kind> Kinds() const override { return kinds_; }

  std::vector<uint32_t> Members(size_t region) const override {
    const auto& [low, high] = boxes_[region];
    std::vector<uint32_t> members;
    for (uint32_t x = low[0]; x < high[0]; ++x) {
      for (uint32_t y = low[1]; y < high[1]; ++y) {
        for (uint32_t z = low[2]; z < high[2]; ++z)
          members.push_back(positions_[(x * shape_[1] + y) * shape_[2] + z]);
      }
    }
    return members;
  }

  void Sum(const Floats& values, Floats& sums) override {
    if (boxes_.empty()) return;
    const uint32_t* position = positions_.data();
    for (uint32_t x = 1; x <= shape_[0]; ++x) {
      for (uint32_t y = 1; y <= shape_[1]; ++y) {
        double line = 0;
        for (uint32_t z = 1; z <= shape_[2]; ++z) {
          line += values[*position++];
          table_[Corner({x, y, z})] =
              line + At(x - 1, y, z) + At(x, y - 1, z) - At(x - 1, y - 1, z);
        }
      }
    }
    std::ranges::transform(boxes_, sums.begin(), [&](const Box& box) {
      const auto face = [&](uint32_t x) {
        return At(x, box.high[1], box.high[2]) - At(x, box.low[1], box.high[2]) -
               At(x, box.high[1], box.low[2]) + At(x, box.low[1], box.low[2]);
      };
      return static_cast<float>(face(box.high[0]) - (box.low[0] > 0 ? face(box.low[0]) : 0));
    });
  }

 private:
  using Point = std::array<uint32_t, 3>;
  struct Box {
    Point low;
    Point high;
  };

  size_t Corner(const Point& point) const {
    return (size_t{point[0]} * (shape_[1] + 1) + point[1]) * (shape_[2] + 1) + point[2];
  }
  double At(uint32_t x, uint32_t y, uint32_t z) const { return table_[Corner({x, y, z})]; }

  // The last box along an axis is moved in to fit.
  std::vector<uint32_t> Starts(size_t axis, uint32_t side) const {
    std::vector<uint32_t> starts;
    for (uint32_t start = 0; start + side < shape_[axis]; start += std::max(side / 2, 1U))
      starts.push_back(start);
    starts.push_back(shape_[axis] - side);
    return starts;
  }

  void AddBoxes(const Point& sides, double share) {
    const size_t before = boxes_.size();
    for (const uint32_t x : Starts(0, sides[0])) {
      for (const uint32_t y : Starts(1, sides[1])) {
        for (const uint32_t z : Starts(2, sides[2]))
          boxes_.push_back({{x, y, z}, {x + sides[0], y + sides[1], z + sides[2]}});
      }
    }
    kinds_.push_back({boxes_.size() - before, share});
  }

  Point shape_ = {1, 1, 1};
  std::vector<uint32_t> positions_;
  std::vector<Box> boxes_;
  std::vector<Kind> kinds_;
  std::vector<double> table_;
};

}  // namespace

std::unique_ptr<Regions> MakeIntervalRegions(const Arrangement& arrangement) {
  return std::make_unique<IntervalRegions>(arrangement);
}
std::unique_ptr<Regions> MakeSetRegions(const Arrangement& arrangement) {
  return std::make_unique<SetRegions>(arrangement);
}
std::unique_ptr<Regions> MakeBoxRegions(const Arrangement& arrangement) {
  return std::make_unique<BoxRegions>(arrangement.grid);
}

}  // namespace lockstep
