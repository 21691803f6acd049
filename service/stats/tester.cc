#include "service/stats/tester.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "service/stats/checks.h"
#include "service/stats/test_options.h"

namespace lockstep {
namespace {

constexpr size_t kUsualSteps = 200'000'000;
constexpr size_t kUsualSimulations = 9'999;
constexpr size_t kMaxSimulations = 1'000'000;
// Below this bound, simulation is all but certain to give its smallest p-value, and is skipped.
constexpr double kConclusiveBound = 1e-6;

double LevelOf(const v1::TestOptions& options) {
  return options.has_level() ? options.level() : 0.05;
}

// 0 stands for the tail bound. The choice never depends on the values, which keeps it valid.
absl::StatusOr<size_t> ChooseSimulations(const v1::TestOptions& options, size_t steps,
                                         size_t max_steps) {
  if (options.test() == v1::TEST_KIND_SQUARED_SUM) return 0;
  const size_t most = std::min(max_steps / steps, kMaxSimulations);
  const double level = LevelOf(options);
  if (options.has_simulations()) {
    const size_t asked = options.simulations();
    absl::Status status = CheckLimit("simulations of this test at this size", asked, most);
    if (!status.ok()) return status;
    if (asked == 0 || options.paper_threshold() || 1 / static_cast<double>(asked + 1) <= level) {
      return asked;
    }
    return Invalid("{} simulations can never reject at level {}", asked, level);
  }
  // With fewer than about five simulated values past the threshold, a test loses much power.
  const double needed = std::max(100.0, std::ceil(5 / level)) - 1;
  if (needed > static_cast<double>(most)) return 0;
  const size_t affordable = std::max<size_t>(kUsualSteps / steps / 100, 1) * 100 - 1;
  return std::max(static_cast<size_t>(needed), std::min({affordable, kUsualSimulations, most}));
}

// The Bayes statistic is computed as its logarithm.
void ReportLikelihoodRatio(v1::TestResult& result) {
  result.set_log_statistic(result.statistic());
  result.set_statistic(std::min(std::exp(result.statistic()), std::numeric_limits<double>::max()));
  if (result.has_threshold()) result.set_threshold(std::exp(result.threshold()));
}

}  // namespace

absl::StatusOr<v1::TestResult> TestVector(std::span<const double> values,
                                          const v1::TestOptions& options,
                                          const IsCancelled& is_cancelled, size_t max_steps) {
  absl::StatusOr<Tester> tester = Tester::Create(options, values.size(), max_steps);
  if (!tester.ok()) return tester.status();
  return tester->Test(values, is_cancelled);
}

absl::StatusOr<Tester> Tester::Create(const v1::TestOptions& options, size_t size,
                                      size_t max_steps) {
  if (absl::Status status = CheckFraction("level", LevelOf(options)); !status.ok()) return status;
  auto statistic = MakeStatistic(options, size);
  if (!statistic.ok()) return statistic.status();
  if (options.paper_threshold() && options.has_level()) {
    return Invalid("give a level or ask for the paper's threshold, not both");
  }
  if (options.paper_threshold() && !(*statistic)->PaperThreshold()) {
    return Invalid(
        "the paper states no threshold for squared-sum, for local-sum without k, for gof without "
        "bins, or for glrt on sets of several sizes; use a level");
  }
  const absl::StatusOr<size_t> simulations =
      ChooseSimulations(options, (*statistic)->steps(), max_steps);
  if (!simulations.ok()) return simulations.status();
  Tester tester;
  tester.options_ = options;
  tester.size_ = size;
  tester.simulations_ = *simulations;
  tester.statistic_ = *std::move(statistic);
  return tester;
}

absl::StatusOr<v1::TestResult> Tester::Test(std::span<const double> values,
                                            const IsCancelled& is_cancelled) {
  if (values.size() != size_) return Invalid("expected {} values, not {}", size_, values.size());
  if (absl::Status status = CheckVector(values); !status.ok()) return status;
  const double rounding = statistic_->AdoptRounding(values);
  const double observed = statistic_->Measure(values);
  Indices set = statistic_->Maximiser(values);
  std::ranges::sort(set);

  v1::TestResult result;
  result.set_statistic(observed);
  result.mutable_set()->Assign(set.begin(), set.end());
  const double bound = std::min(statistic_->TailBound(observed), 1.0);
  if (simulations_ == 0 || (bound < kConclusiveBound && !options_.has_simulations())) {
    const bool exact = options_.test() == v1::TEST_KIND_SQUARED_SUM;
    result.set_p_value_method(exact ? v1::TestResult::METHOD_EXACT
                                    : v1::TestResult::METHOD_UPPER_BOUND);
    result.set_p_value(std::max(bound, std::numeric_limits<double>::min()));
  } else if (absl::Status status = Simulate(observed, rounding, is_cancelled, result);
             !status.ok()) {
    return status;
  }

  const std::optional<double> threshold = statistic_->PaperThreshold();
  if (options_.paper_threshold() && threshold) {
    result.set_threshold(*threshold);
    result.set_reject(observed > *threshold);
  } else {
    result.set_reject(result.p_value() <= LevelOf(options_));
  }
  if (options_.test() == v1::TEST_KIND_BAYES) ReportLikelihoodRatio(result);
  return result;
}

// Besag and Clifford's sequential p-value, which stops early once it is sure to be 0.1 or more.
absl::Status Tester::Simulate(double observed, double rounding, const IsCancelled& is_cancelled,
                              v1::TestResult& result) {
  if (!samples_.contains(rounding)) samples_[rounding].random = SeededRandom(options_.seed());
  NullSample& sample = samples_[rounding];
  const size_t enough = std::max<size_t>(10, (simulations_ + 1) / 10);
  std::vector<double> noise(size_);
  size_t reached = 0;
  size_t used = 0;
  for (; used < simulations_ && reached < enough; ++used) {
    if (used == sample.values.size()) {
      if (is_cancelled && is_cancelled()) return absl::CancelledError("the test was cancelled");
      DrawNoise(noise, sample.random);
      sample.values.push_back(statistic_->Measure(noise));
    }
    if (sample.values[used] >= observed) ++reached;
  }
  const size_t itself = reached < enough ? 1 : 0;
  result.set_p_value(static_cast<double>(reached + itself) / static_cast<double>(used + itself));
  result.set_p_value_method(v1::TestResult::METHOD_MONTE_CARLO);
  result.set_simulations(used);
  return absl::OkStatus();
}

}  // namespace lockstep
