// The classes of sets that might be the correlated one.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "service/stats/simulation.h"

namespace lockstep {

using Indices = std::vector<uint32_t>;

// The sums over the sets that a class puts forward for one vector.
struct Candidates {
  std::vector<double> sums;
  // Of x²; only if asked for.
  std::vector<double> squares;
  // Empty if every set has k members.
  std::span<const uint32_t> sizes;
};

// Not thread-safe.
class SetClass {
 public:
  // What the candidates are sure to include.
  enum class Search { kLargestSum, kLargestSumAndGlrt, kEverySet };

  struct Facts {
    // The size of the smallest set.
    size_t k;
    // Of the number of sets.
    double log_count;
    Search search;
    // The work of drawing and searching one vector, in steps of about 10 ns.
    size_t steps;
    bool equal_sizes = true;
  };

  explicit SetClass(Facts facts) : facts_(facts) {}
  virtual ~SetClass() = default;

  const Facts& facts() const { return facts_; }

  virtual void Find(std::span<const double> x, bool with_squares, Candidates& candidates) = 0;
  // One of the candidates that Find last gave, for the same x. In any order.
  virtual Indices Members(std::span<const double> x, size_t candidate) const = 0;

  // Every set is equally likely.
  virtual Indices Draw(Random& random) const = 0;
  // log P(|S ∩ S'| = j) for j = 0, 1, ... and two drawn sets, or the same for a distribution with a
  // larger moment generating function.
  virtual std::vector<double> LogOverlapChances() const = 0;
  // All sets, for a small class whose search is not kEverySet.
  virtual std::vector<Indices> List() const { return {}; }

 private:
  Facts facts_;
};

// The arguments must be valid, as MakeSetClass in test_options.h ensures.
// Intervals are boxes with one axis.
std::unique_ptr<SetClass> MakeBoxes(const Indices& shape, const Indices& sides, bool wrap);
std::unique_ptr<SetClass> MakeSubsets(size_t n, size_t k);
std::unique_ptr<SetClass> MakeMatchings(size_t k);
std::unique_ptr<SetClass> MakeSpanningTrees(size_t k);
std::unique_ptr<SetClass> MakeListedSets(size_t n, std::vector<Indices> sets);

}  // namespace lockstep
