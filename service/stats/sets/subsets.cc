// All sets of k coordinates.
//
// The candidates are the runs of k sorted values. The largest sum is the first or the last. The
// GLRT maximises (Σu)² − cΣu², and (Σu)² is the maximum over λ of 2λΣu − λ². For any one λ the best
// set is the k values nearest λ/c, so the best of all is a run too.
#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <limits>
#include <numeric>

#include "service/stats/set_class.h"
#include "service/stats/sets/combinations.h"
#include "service/stats/sets/run_sums.h"

namespace lockstep {
namespace {

class Subsets final : public SetClass {
 public:
  Subsets(size_t n, size_t k)
      : SetClass({k, LogChoose(n, k), Search::kLargestSumAndGlrt, 2 * n}), n_(n), k_(k) {}

  void Find(std::span<const double> x, bool with_squares, Candidates& candidates) override {
    sorted_.assign(x.begin(), x.end());
    sorter_(sorted_.data(), n_, hwy::SortAscending());
    const size_t runs = n_ - k_ + 1;
    candidates.sums.resize(runs);
    SumEachRun([&](size_t i) { return sorted_[i]; }, runs, k_, candidates.sums.data());
    if (!with_squares) return;
    candidates.squares.resize(runs);
    SumEachRun([&](size_t i) { return sorted_[i] * sorted_[i]; }, runs, k_,
               candidates.squares.data());
  }

  Indices Members(std::span<const double> x, size_t candidate) const override {
    const auto run = std::span(sorted_).subspan(candidate, k_);
    // The run may hold only some of the values that tie with its ends.
    auto lowest = std::ranges::count(run, run.front());
    auto highest = run.front() < run.back() ? std::ranges::count(run, run.back()) : 0;
    Indices members;
    for (size_t i = 0; i < n_; ++i) {
      if ((x[i] > run.front() && x[i] < run.back()) || (x[i] == run.front() && lowest-- > 0) ||
          (x[i] == run.back() && highest-- > 0)) {
        members.push_back(i);
      }
    }
    return members;
  }

  Indices Draw(Random& random) const override {
    Indices all(n_);
    std::iota(all.begin(), all.end(), 0);
    for (size_t i = 0; i < k_; ++i) std::swap(all[i], all[i + DrawBelow(n_ - i, random)]);
    all.resize(k_);
    return all;
  }

  // Hypergeometric.
  std::vector<double> LogOverlapChances() const override {
    std::vector<double> chances(k_ + 1, -std::numeric_limits<double>::infinity());
    for (size_t apart = 0; apart <= std::min(k_, n_ - k_); ++apart) {
      chances[k_ - apart] = LogChoose(k_, apart) + LogChoose(n_ - k_, apart) - facts().log_count;
    }
    return chances;
  }

  std::vector<Indices> List() const override {
    std::vector<Indices> sets;
    Indices set(k_);
    std::iota(set.begin(), set.end(), 0);
    while (true) {
      sets.push_back(set);
      size_t movable = k_;
      while (movable > 0 && set[movable - 1] == n_ - k_ + movable - 1) --movable;
      if (movable == 0) return sets;
      const auto rest = std::span(set).subspan(movable - 1);
      std::iota(rest.begin(), rest.end(), rest.front() + 1);
    }
  }

 private:
  size_t n_;
  size_t k_;
  hwy::Sorter sorter_;
  std::vector<double> sorted_;
};

}  // namespace

std::unique_ptr<SetClass> MakeSubsets(size_t n, size_t k) {
  return std::make_unique<Subsets>(n, k);
}

}  // namespace lockstep
