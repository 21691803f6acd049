// Intervals and hypercubes: every placing of one box in a grid.
#include <cmath>
#include <map>
#include <utility>

#include "service/stats/set_class.h"
#include "service/stats/sets/run_sums.h"

namespace lockstep {
namespace {

struct Axis {
  size_t length;
  size_t side;
  // Where a box may begin: `length` places if it wraps around.
  size_t starts;

  // The chance of each overlap between two placings.
  std::map<size_t, double> Overlaps() const {
    std::map<size_t, double> chances;
    const auto common = [&](size_t apart) { return side - std::min(side, apart); };
    const auto count = static_cast<double>(starts);
    for (size_t apart = 0; apart < starts; ++apart) {
      const double pairs = (apart == 0 ? 1 : 2) * static_cast<double>(starts - apart);
      chances[common(apart) + common(length - apart)] += pairs / (count * count);
    }
    return chances;
  }
};

class Boxes final : public SetClass {
 public:
  Boxes(Facts facts, std::vector<Axis> axes) : SetClass(facts), axes_(std::move(axes)) {}

  void Find(std::span<const double> x, bool with_squares, Candidates& candidates) override {
    Sum(x, candidates.sums, [](double value) { return value; });
    if (with_squares) Sum(x, candidates.squares, [](double value) { return value * value; });
  }

  Indices Members(std::span<const double> /*x*/, size_t candidate) const override {
    Indices members = {0};
    size_t stride = 1;
    for (const Axis& axis : axes_) {
      Indices wider;
      for (size_t i = 0; i < axis.side; ++i) {
        const size_t place = (candidate % axis.starts + i) % axis.length;
        for (const uint32_t member : members) wider.push_back(member + place * stride);
      }
      members = std::move(wider);
      candidate /= axis.starts;
      stride *= axis.length;
    }
    return members;
  }

  Indices Draw(Random& random) const override {
    size_t count = 1;
    for (const Axis& axis : axes_) count *= axis.starts;
    return Members({}, DrawBelow(count, random));
  }

  std::vector<double> LogOverlapChances() const override {
    std::vector<double> chances = {0, 1};
    for (const Axis& axis : axes_) {
      std::vector<double> wider((chances.size() - 1) * axis.side + 1);
      for (const auto& [overlap, chance] : axis.Overlaps()) {
        for (size_t i = 0; i < chances.size(); ++i) wider[i * overlap] += chances[i] * chance;
      }
      chances = std::move(wider);
    }
    for (double& chance : chances) chance = std::log(chance);
    return chances;
  }

 private:
  // Sums term(x) along one axis after another.
  template <typename Term>
  void Sum(std::span<const double> x, std::vector<double>& sums, Term term) {
    SumAlong(axes_[0], 1, x, sums, term);
    size_t stride = axes_[0].starts;
    for (const Axis& axis : std::span(axes_).subspan(1)) {
      sums.swap(partial_);
      SumAlong(axis, stride, partial_, sums, [](double value) { return value; });
      stride *= axis.starts;
    }
  }

  template <typename Term>
  static void SumAlong(const Axis& axis, size_t stride, std::span<const double> grid,
                       std::vector<double>& sums, Term term) {
    const size_t lines = grid.size() / axis.length;
    sums.resize(lines * axis.starts);
    for (size_t line = 0; line < lines; ++line) {
      const size_t slab = line / stride * stride;
      const double* first = &grid[slab * axis.length + line % stride];
      const auto value = [&](size_t i) {
        return term(first[(i < axis.length ? i : i - axis.length) * stride]);
      };
      SumEachRun(value, axis.starts, axis.side, &sums[slab * axis.starts + line % stride], stride);
    }
  }

  std::vector<Axis> axes_;  // the one that varies fastest comes first
  std::vector<double> partial_;
};

}  // namespace

std::unique_ptr<SetClass> MakeBoxes(const Indices& shape, const Indices& sides, bool wrap) {
  SetClass::Facts facts{.k = 1, .search = SetClass::Search::kEverySet, .steps = shape.size()};
  std::vector<Axis> axes;
  for (size_t i = shape.size(); i-- > 0;) {
    const size_t starts = wrap && sides[i] < shape[i] ? shape[i] : shape[i] - sides[i] + 1;
    axes.push_back({shape[i], sides[i], starts});
    facts.k *= sides[i];
    facts.log_count += std::log(static_cast<double>(starts));
    facts.steps *= shape[i];
  }
  return std::make_unique<Boxes>(facts, std::move(axes));
}

}  // namespace lockstep
