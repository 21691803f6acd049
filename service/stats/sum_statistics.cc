// The statistics that depend on a set only through its sum and its sum of squares.
#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "service/stats/dyadic_sums.h"
#include "service/stats/normal.h"
#include "service/stats/statistic.h"

namespace lockstep {
namespace {

double SquaredSumOf(std::span<const double> x) {
  const double sum = std::reduce(x.begin(), x.end());
  return sum * sum / static_cast<double>(x.size());
}

// The union bound for exp(log_count) χ²₁ variables. Where the normal tail would underflow, Mills's
// ratio bounds it.
double ChiSquaredTail(double value, double log_count) {
  const double z = std::sqrt(value);
  const double log_tail =
      z < 35 ? std::log(2 * NormalTail(z)) : std::log(kMeanAbsNormal / z) - value / 2;
  return std::exp(log_count + log_tail);
}

class SquaredSum final : public Statistic {
 public:
  explicit SquaredSum(size_t n) : n_(n) {}

  double Measure(std::span<const double> x) override { return SquaredSumOf(x); }
  Indices Maximiser(std::span<const double> /*x*/) const override { return {}; }
  double TailBound(double value) const override { return ChiSquaredTail(value, 0); }
  size_t steps() const override { return n_; }

 private:
  size_t n_;
};

class DyadicSum final : public Statistic {
 public:
  explicit DyadicSum(uint32_t n)
      : n_(n),
        dyadic_(n, n, std::array{Interval{0, n}}),
        values_(dyadic_.MakeValues()),
        sums_(dyadic_.MakeSums()) {}

  // Searches in floats, and measures the winner in doubles.
  double Measure(std::span<const double> x) override {
    std::ranges::copy(x, values_.begin());
    dyadic_.Sum(values_, sums_);
    double most = -1;
    for (size_t i = 0; i < dyadic_.intervals().size(); ++i) {
      const Interval interval = dyadic_.intervals()[i];
      const double square = static_cast<double>(sums_[i]) * sums_[i];
      if (square <= most * interval.size()) continue;
      most = square / interval.size();
      best_ = interval;
    }
    return SquaredSumOf(x.subspan(best_.begin, best_.size()));
  }

  Indices Maximiser(std::span<const double> /*x*/) const override {
    Indices members(best_.size());
    std::iota(members.begin(), members.end(), best_.begin);
    return members;
  }

  double TailBound(double value) const override {
    return ChiSquaredTail(value, std::log(static_cast<double>(dyadic_.intervals().size())));
  }
  size_t steps() const override { return n_; }

 private:
  size_t n_;
  DyadicSums dyadic_;
  Floats values_;
  Floats sums_;
  Interval best_;
};

// Scores each candidate of a class.
class ClassStatistic : public Statistic {
 public:
  explicit ClassStatistic(std::unique_ptr<SetClass> sets) : sets_(std::move(sets)) {}

  Indices Maximiser(std::span<const double> x) const final { return sets_->Members(x, best_); }
  size_t steps() const override { return facts().steps; }

 protected:
  const SetClass::Facts& facts() const { return sets_->facts(); }
  double k() const { return static_cast<double>(facts().k); }
  const std::vector<double>& scores() const { return found_.sums; }

  // `scorer(size)` gives the function from Σx and Σx² to the score of a set of that size.
  template <typename Scorer>
  double BestScore(std::span<const double> x, bool with_squares, Scorer scorer) {
    sets_->Find(x, with_squares, found_);
    const auto usual = scorer(k());
    double most = -std::numeric_limits<double>::infinity();
    for (size_t i = 0; i < found_.sums.size(); ++i) {
      const double squares = with_squares ? found_.squares[i] : 0;
      const double score = found_.sizes.empty() ? usual(found_.sums[i], squares)
                                                : scorer(found_.sizes[i])(found_.sums[i], squares);
      found_.sums[i] = score;
      if (score <= most) continue;
      most = score;
      best_ = i;
    }
    return most;
  }

 private:
  std::unique_ptr<SetClass> sets_;
  Candidates found_;  // each sum gives way to its score
  size_t best_ = 0;
};

class LocalSum final : public ClassStatistic {
 public:
  using ClassStatistic::ClassStatistic;

  double Measure(std::span<const double> x) override {
    return BestScore(x, false, [](double size) {
      return [size](double sum, double /*squares*/) { return sum * sum / size; };
    });
  }

  double TailBound(double value) const override { return ChiSquaredTail(value, facts().log_count); }
  // Proposition 3.4.
  std::optional<double> PaperThreshold() const override { return 2 * facts().log_count; }
};

// x'(I − A_S⁻¹)x from Σx and Σx².
auto QuadraticForm(double size, double rho) {
  const double top_eigenvalue = 1 + rho * (size - 1);
  return [of_sum = rho / (1 - rho) / top_eigenvalue, of_squares = rho / (1 - rho)](
             double sum, double squares) { return of_sum * sum * sum - of_squares * squares; };
}

// Of A_S. It falls as the set grows.
double LogDeterminant(double size, double rho) {
  return (size - 1) * std::log1p(-rho) + std::log1p(rho * (size - 1));
}

class Glrt final : public ClassStatistic {
 public:
  Glrt(std::unique_ptr<SetClass> sets, double rho) : ClassStatistic(std::move(sets)), rho_(rho) {}

  double Measure(std::span<const double> x) override {
    return BestScore(x, true, [this](double size) { return QuadraticForm(size, rho_); });
  }

  // Markov's inequality for each set's likelihood ratio, whose mean is 1.
  double TailBound(double value) const override {
    return std::exp(facts().log_count - (value - LogDeterminant(k(), rho_)) / 2);
  }

  // Proposition 3.2 for small classes, and 3.3 for all k-sets.
  std::optional<double> PaperThreshold() const override {
    if (!facts().equal_sizes) return std::nullopt;
    const double log_count = facts().log_count;
    if (facts().search == SetClass::Search::kEverySet || log_count == 0) {
      return -rho_ * k() + rho_ * std::sqrt(5 * k() * log_count) + 2 * log_count;
    }
    return -log_count / std::sqrt((1 - rho_) * std::exp(2 * log_count / k()) * log_count / k());
  }

 private:
  double rho_;
};

class LogBayes final : public ClassStatistic {
 public:
  LogBayes(std::unique_ptr<SetClass> sets, double rho)
      : ClassStatistic(std::move(sets)), rho_(rho) {}

  double Measure(std::span<const double> x) override {
    constexpr double kNegligible = -50;
    const double most = BestScore(x, true, [this](double size) {
      return [form = QuadraticForm(size, rho_), offset = LogDeterminant(size, rho_)](
                 double sum, double squares) { return (form(sum, squares) - offset) / 2; };
    });
    double total = 0;
    for (const double score : scores()) {
      if (score - most > kNegligible) total += std::exp(score - most);
    }
    return most + std::log(total) - facts().log_count;
  }

  double TailBound(double value) const override { return std::exp(-value); }
  std::optional<double> PaperThreshold() const override { return 0; }
  size_t steps() const override { return 2 * facts().steps; }

 private:
  double rho_;
};

}  // namespace

std::unique_ptr<Statistic> MakeSquaredSum(size_t n) { return std::make_unique<SquaredSum>(n); }
std::unique_ptr<Statistic> MakeDyadicSum(size_t n) { return std::make_unique<DyadicSum>(n); }

std::unique_ptr<Statistic> MakeLocalSum(std::unique_ptr<SetClass> sets) {
  return std::make_unique<LocalSum>(std::move(sets));
}

std::unique_ptr<Statistic> MakeGlrt(std::unique_ptr<SetClass> sets, double rho) {
  return std::make_unique<Glrt>(std::move(sets), rho);
}

std::unique_ptr<Statistic> MakeLogBayes(std::unique_ptr<SetClass> sets, double rho) {
  return std::make_unique<LogBayes>(std::move(sets), rho);
}

}  // namespace lockstep
