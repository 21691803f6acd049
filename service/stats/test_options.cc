#include "service/stats/test_options.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "service/stats/checks.h"

namespace lockstep {
namespace {

using MadeClass = absl::StatusOr<std::unique_ptr<SetClass>>;
using MadeStatistic = absl::StatusOr<std::unique_ptr<Statistic>>;

constexpr size_t kMaxAxes = 8;
constexpr size_t kMaxMatchingSize = 256;
constexpr size_t kMaxTreeSize = 512;
constexpr size_t kMaxBins = 1 << 24;
// Sets times their size, for a class that the Bayes test has to list.
constexpr double kMaxIndicesToList = 1e6;

v1::SetClass::Kind KindOf(const v1::SetClass& options) {
  if (options.kind() != v1::SetClass::KIND_UNSPECIFIED) return options.kind();
  if (!options.shape().empty() || !options.sides().empty()) return v1::SetClass::KIND_HYPERCUBES;
  return options.sets().empty() ? v1::SetClass::KIND_INTERVALS : v1::SetClass::KIND_EXPLICIT;
}

absl::Status CheckFieldsFitKind(const v1::SetClass& options) {
  const v1::SetClass::Kind kind = KindOf(options);
  if (kind != v1::SetClass::KIND_HYPERCUBES && options.shape_size() + options.sides_size() > 0) {
    return Invalid("only hypercubes have a shape and sides");
  }
  if (kind != v1::SetClass::KIND_EXPLICIT && !options.sets().empty()) {
    return Invalid("only the explicit class has a list of sets");
  }
  return absl::OkStatus();
}

MadeClass Hypercubes(const v1::SetClass& options, size_t n) {
  const Indices shape(options.shape().begin(), options.shape().end());
  if (shape.empty()) return Invalid("hypercubes need the shape of the grid");
  if (absl::Status status = CheckLimit("the number of axes", shape.size(), kMaxAxes);
      !status.ok()) {
    return status;
  }
  double cells = 1;
  for (const uint32_t length : shape) cells *= length;
  if (cells != static_cast<double>(n)) {
    return Invalid("the shape has {} cells, but the vector has {} values", cells, n);
  }
  Indices sides(options.sides().begin(), options.sides().end());
  if (sides.empty() && options.has_k()) {
    const auto axes = static_cast<double>(shape.size());
    const double side = std::round(std::pow(static_cast<double>(options.k()), 1 / axes));
    if (std::pow(side, axes) != static_cast<double>(options.k())) {
      return Invalid("no box with {} equal sides has k = {}; give its sides", axes, options.k());
    }
    sides.assign(shape.size(), static_cast<uint32_t>(side));
  }
  if (sides.size() != shape.size()) {
    return Invalid("hypercubes need k, or a side for each of the grid's {} axes", shape.size());
  }
  for (size_t i = 0; i < shape.size(); ++i) {
    if (sides[i] == 0 || sides[i] > shape[i]) {
      return Invalid("a side of {} does not fit an axis of length {}", sides[i], shape[i]);
    }
  }
  return MakeBoxes(shape, sides, !options.no_wrap());
}

MadeClass Matchings(size_t n) {
  const size_t k = std::lround(std::sqrt(n));
  if (k * k != n) return Invalid("matchings need k × k values, and {} is not a square", n);
  const absl::Status status = CheckLimit("a matching's k", k, kMaxMatchingSize);
  return status.ok() ? MadeClass(MakeMatchings(k)) : status;
}

MadeClass SpanningTrees(size_t n) {
  const auto k = static_cast<size_t>(std::sqrt(2 * n));
  if (k * (k + 1) != 2 * n) {
    return Invalid("spanning trees need k(k + 1)/2 values, such as {}, not {}", k * (k + 1) / 2, n);
  }
  const absl::Status status = CheckLimit("a spanning tree's k", k, kMaxTreeSize);
  return status.ok() ? MadeClass(MakeSpanningTrees(k)) : status;
}

MadeClass ExplicitSets(const v1::SetClass& options, size_t n) {
  if (options.sets().empty()) return Invalid("the explicit class needs its sets");
  std::vector<Indices> sets;
  size_t total = 0;
  for (const v1::IndexSet& given : options.sets()) {
    total += given.indices_size();
    if (absl::Status status = CheckIndexCount(total); !status.ok()) return status;
    Indices set(given.indices().begin(), given.indices().end());
    std::ranges::sort(set);
    if (set.empty()) return Invalid("set {} (counted from 0) is empty", sets.size());
    if (set.back() >= n) {
      return Invalid("set {} has index {}, but the vector's run from 0 to {}", sets.size(),
                     set.back(), n - 1);
    }
    if (const auto twice = std::ranges::adjacent_find(set); twice != set.end()) {
      return Invalid("set {} (counted from 0) has index {} twice", sets.size(), *twice);
    }
    sets.push_back(std::move(set));
  }
  return MakeListedSets(n, std::move(sets));
}

MadeClass ClassOfKind(const v1::SetClass& options, size_t n) {
  switch (KindOf(options)) {
    case v1::SetClass::KIND_INTERVALS:
      if (!options.has_k()) return Invalid("intervals need k here");
      return MakeBoxes({static_cast<uint32_t>(n)}, {static_cast<uint32_t>(options.k())},
                       !options.no_wrap());
    case v1::SetClass::KIND_SETS:
      if (!options.has_k()) return Invalid("sets need k; gof and squared-sum work without it");
      return MakeSubsets(n, options.k());
    case v1::SetClass::KIND_HYPERCUBES:
      return Hypercubes(options, n);
    case v1::SetClass::KIND_MATCHINGS:
      return Matchings(n);
    case v1::SetClass::KIND_SPANNING_TREES:
      return SpanningTrees(n);
    case v1::SetClass::KIND_EXPLICIT:
      return ExplicitSets(options, n);
    default:
      return Invalid("the class is unknown");
  }
}

MadeStatistic LocalSum(const v1::SetClass& options, size_t n) {
  if (KindOf(options) == v1::SetClass::KIND_INTERVALS && !options.has_k() &&
      CheckFieldsFitKind(options).ok()) {
    return MakeDyadicSum(n);
  }
  MadeClass sets = MakeSetClass(options, n);
  if (!sets.ok()) return sets.status();
  return MakeLocalSum(*std::move(sets));
}

MadeStatistic LikelihoodRatio(const v1::TestOptions& options, size_t n) {
  if (!options.has_rho()) return Invalid("glrt and bayes need rho; local-sum works without it");
  if (absl::Status status = CheckFraction("rho", options.rho()); !status.ok()) return status;
  MadeClass made = MakeSetClass(options.set_class(), n);
  if (!made.ok()) return made.status();
  std::unique_ptr<SetClass> sets = *std::move(made);
  const SetClass::Facts facts = sets->facts();
  if (facts.k < 2) return Invalid("glrt and bayes need sets of at least 2 coordinates");
  if (options.test() == v1::TEST_KIND_GLRT) {
    if (facts.search != SetClass::Search::kLargestSum) {
      return MakeGlrt(std::move(sets), options.rho());
    }
    return Invalid("glrt has no exact method on matchings or spanning trees; use local-sum");
  }
  if (facts.search != SetClass::Search::kEverySet) {
    const double most = std::floor(kMaxIndicesToList / static_cast<double>(facts.k));
    if (facts.log_count > std::log(most + 0.5)) {
      return Invalid(
          "bayes has to list the class, which has about 10^{:.1f} sets, and the limit for this k "
          "is {}; use local-sum",
          facts.log_count / std::log(10), most);
    }
    sets = MakeListedSets(n, sets->List());
  }
  return MakeLogBayes(std::move(sets), options.rho());
}

}  // namespace

MadeClass MakeSetClass(const v1::SetClass& options, size_t n) {
  absl::Status status = CheckVectorSize(n);
  status.Update(CheckFieldsFitKind(options));
  if (!status.ok()) return status;
  if (options.has_k() && (options.k() == 0 || options.k() > n)) {
    return Invalid("k must be from 1 to the vector's {} values, not {}", n, options.k());
  }
  MadeClass sets = ClassOfKind(options, n);
  if (sets.ok() && options.has_k() && options.k() != (*sets)->facts().k) {
    return Invalid("k is {}, but this class has a set of {}", options.k(), (*sets)->facts().k);
  }
  return sets;
}

MadeStatistic MakeStatistic(const v1::TestOptions& options, size_t n) {
  if (absl::Status status = CheckVectorSize(n); !status.ok()) return status;
  switch (options.test()) {
    case v1::TEST_KIND_SQUARED_SUM:
      return MakeSquaredSum(n);
    case v1::TEST_KIND_LOCAL_SUM:
      return LocalSum(options.set_class(), n);
    case v1::TEST_KIND_GLRT:
    case v1::TEST_KIND_BAYES:
      return LikelihoodRatio(options, n);
    case v1::TEST_KIND_GOF:
      if (!options.has_bins()) return MakeFullestRun(n);
      if (options.bins() >= 2 && options.bins() <= kMaxBins) {
        return MakeFullestBin(n, options.bins());
      }
      return Invalid("bins must be from 2 to {}, not {}", kMaxBins, options.bins());
    default:
      return Invalid("choose a test: squared-sum, local-sum, glrt, gof or bayes");
  }
}

}  // namespace lockstep
