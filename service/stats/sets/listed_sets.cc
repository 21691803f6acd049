// A class that is given set by set.
#include <algorithm>
#include <cmath>
#include <utility>

#include "service/stats/set_class.h"

namespace lockstep {
namespace {

class ListedSets final : public SetClass {
 public:
  ListedSets(Facts facts, size_t n, std::vector<Indices> sets)
      : SetClass(facts), n_(n), sets_(std::move(sets)) {
    for (const Indices& set : sets_) sizes_.push_back(set.size());
  }

  void Find(std::span<const double> x, bool /*with_squares*/, Candidates& candidates) override {
    candidates.sums.clear();
    candidates.squares.clear();
    if (!facts().equal_sizes) candidates.sizes = sizes_;
    for (const Indices& set : sets_) {
      double sum = 0;
      double squares = 0;
      for (const uint32_t i : set) {
        sum += x[i];
        squares += x[i] * x[i];
      }
      candidates.sums.push_back(sum);
      candidates.squares.push_back(squares);
    }
  }

  Indices Members(std::span<const double> /*x*/, size_t candidate) const override {
    return sets_[candidate];
  }

  Indices Draw(Random& random) const override { return sets_[DrawBelow(sets_.size(), random)]; }

  std::vector<double> LogOverlapChances() const override {
    std::vector<Indices> holders(n_);
    for (size_t set = 0; set < sets_.size(); ++set) {
      for (const uint32_t i : sets_[set]) holders[i].push_back(set);
    }
    std::vector<double> pairs(std::ranges::max(sizes_) + 1);
    for (const Indices& set : sets_) {
      Indices overlaps(sets_.size());
      for (const uint32_t i : set) {
        for (const uint32_t other : holders[i]) ++overlaps[other];
      }
      for (const uint32_t overlap : overlaps) ++pairs[overlap];
    }
    for (double& count : pairs) count = std::log(count) - 2 * facts().log_count;
    return pairs;
  }

 private:
  size_t n_;
  std::vector<Indices> sets_;
  Indices sizes_;
};

}  // namespace

std::unique_ptr<SetClass> MakeListedSets(size_t n, std::vector<Indices> sets) {
  SetClass::Facts facts{n, std::log(static_cast<double>(sets.size())), SetClass::Search::kEverySet,
                        n};
  for (const Indices& set : sets) {
    facts.k = std::min(facts.k, set.size());
    facts.steps += 1 + set.size() / 8;
    facts.equal_sizes &= set.size() == sets.front().size();
  }
  return std::make_unique<ListedSets>(facts, n, std::move(sets));
}

}  // namespace lockstep
