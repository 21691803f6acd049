#include "service/stats/selection.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <sstream>

#include "service/stats/mixture/prior.h"
#include "service/stats/mixture/rule.h"
#include "service/stats/simulation.h"
#include "tests/support/scratch.h"

namespace lockstep {
namespace {

const std::vector<v1::Prior> kPriors = {v1::PRIOR_HORSESHOE,          v1::PRIOR_HORSESHOE_PLUS,
                                        v1::PRIOR_STRAWDERMAN_BERGER, v1::PRIOR_NORMAL_GAMMA,
                                        v1::PRIOR_INVERSE_GAUSSIAN,   v1::PRIOR_SPIKE_SLAB_LASSO};

// log π(u), up to a constant.
double LogPrior(v1::Prior prior, double tau, double u) {
  const double t2 = tau * tau;
  if (prior == v1::PRIOR_HORSESHOE) return -std::log(std::sqrt(u) * (u + t2));
  if (prior == v1::PRIOR_HORSESHOE_PLUS) return std::log(std::log(u / t2) / (u - t2) / sqrt(u));
  if (prior == v1::PRIOR_STRAWDERMAN_BERGER) return -1.5 * std::log1p(u / t2);
  if (prior == v1::PRIOR_NORMAL_GAMMA) return (tau - 1) * std::log(u) - u / 2;
  if (prior == v1::PRIOR_INVERSE_GAUSSIAN) return -1.5 * std::log(u) - t2 / u - u / 2;
  return std::log(tau / 2 + (1 - tau) / tau * std::exp(u / 2 - u / tau)) - u / 2;
}

// E[κ | x] by the midpoint rule, on a grid that is finer and wider than any of Mixture's.
double DirectWeight(v1::Prior prior, double tau, double x) {
  constexpr double kStep = 0.0199;
  constexpr double kLow = -100;
  const auto likelihood = [x](double u) { return -x * x / 2 / (1 + u) - std::log1p(u) / 2; };
  // Long doubles have the range for exp(-x).
  long double total = 0;
  long double weighted = 0;
  if (prior == v1::PRIOR_NORMAL_GAMMA) total = expl(likelihood(0) + tau * kLow) / tau;
  for (int i = 0; i < 7500; ++i) {
    const double u = std::exp(kLow + (i + 0.5) * kStep);
    const long double term = expl(LogPrior(prior, tau, u) + likelihood(u)) * u * kStep;
    total += term;
    weighted += term * u / (1 + u);
  }
  return static_cast<double>(weighted / total);
}

std::vector<double> WithSignals(size_t size, size_t signals, double height) {
  Random random(3);
  std::vector<double> x(size);
  DrawNoise(x, random);
  for (size_t i = 0; i < signals; ++i) x[i] += i % 2 == 0 ? height : -height;
  return x;
}

v1::SelectOptions Options(v1::Prior prior, double tau = 0) {
  v1::SelectOptions options;
  options.set_prior(prior);
  if (tau > 0) options.set_tau(tau);
  return options;
}

TEST(Mixture, WeightsMatchTheReferenceTable) {
  const std::string path = Recording("../reference/shrinkage.csv");
  if (path.empty()) GTEST_SKIP() << kNoRecordings;
  std::string text = ReadFile(path);
  std::ranges::replace(text, ',', ' ');
  std::istringstream lines(text.substr(text.find('\n')));
  std::string name;
  int rows = 0;
  for (double tau = 0, x = 0, weight = 0; lines >> name >> tau >> x >> weight; ++rows) {
    for (char& c : name) c = c == '-' ? '_' : static_cast<char>(std::toupper(c));
    v1::Prior prior = v1::PRIOR_UNSPECIFIED;
    ASSERT_TRUE(v1::Prior_Parse("PRIOR_" + name, &prior)) << name;
    EXPECT_NEAR(Mixture(prior, tau).Weight(x) / weight, 1, 1e-7) << name << tau << " " << x;
  }
  EXPECT_EQ(rows, 216);
}

TEST(Mixture, WeightsMatchDirectIntegrationAtTheExtremes) {
  for (const v1::Prior prior : kPriors) {
    for (const double tau : {1e-9, 0.02, 1.0}) {
      for (const double x : {0.0, -4.0, 7.1, 16.0, 64.0, 1000.0}) {
        EXPECT_NEAR(Mixture(prior, tau).Weight(x) / DirectWeight(prior, tau, x), 1, 1e-7)
            << prior << " " << tau << " " << x;
      }
    }
  }
  // κ is then Beta(1/2, 1).
  EXPECT_NEAR(Mixture(v1::PRIOR_HORSESHOE, 1).Weight(0), 1.0 / 3, 1e-8);
  // Far out, a Laplace prior moves x by its rate.
  EXPECT_NEAR(Mixture(v1::PRIOR_NORMAL_GAMMA, 1).Weight(1e6) * 1e6, 1e6 - 1, 1e-4);
}

TEST(Mixture, TheMarginalIsADensity) {
  for (const v1::Prior prior : kPriors) {
    for (const double tau : {1e-4, 0.5}) {
      Mixture mixture(prior, tau);
      double total = 0;
      for (int i = 0; i < 160; ++i) {
        const double s = (i + 0.5) * 0.05;
        total += 2 * std::exp(mixture.LogMarginal(std::sinh(s))) * std::cosh(s) * 0.05;
      }
      // The heavy tails have a little mass beyond the last x.
      EXPECT_NEAR(total, 1, 0.01 * tau) << prior;
    }
  }
}

TEST(Rule, MatchesTheIntegral) {
  for (const v1::Prior prior : kPriors) {
    for (const double tau : {1e-5, 0.01, 0.9}) {
      const Rule& rule = Rule::Near(prior, tau);
      EXPECT_NEAR(std::log(rule.tau() / tau), 0, 0.3);
      Mixture mixture(prior, rule.tau());
      for (int step = -100; step < 100; ++step) {
        const float x = 0.173F * static_cast<float>(step);
        EXPECT_NEAR(rule.Weight(x), mixture.Weight(x), 0.006) << prior << " " << tau << " " << x;
      }
    }
  }
}

TEST(Rule, TauIsTheShareOfLargeCoordinates) {
  std::vector<float> x(100);
  EXPECT_DOUBLE_EQ(CountTau(x), 0.01);
  std::fill_n(x.begin(), 7, -3.1F);
  x[50] = 3;  // just under √(2 log 100)
  EXPECT_DOUBLE_EQ(CountTau(x), 0.07);
  std::ranges::fill(x, 9);
  EXPECT_LT(CountTau(x), 1);
}

TEST(Selection, LongVectorsKeepThePrecisionOfTheIntegral) {
  std::vector<double> x(5000);
  for (size_t i = 0; i < x.size(); ++i) x[i] = std::sinh(0.0025 * static_cast<double>(i));
  for (const v1::Prior prior : kPriors) {
    for (const double tau : {1e-9, 1.0}) {
      const v1::Selection selection = SelectSignals(x, Options(prior, tau)).value();
      Mixture mixture(prior, tau);
      for (int i = 0; i < selection.coordinates_size(); i += 17) {
        const v1::Coordinate& one = selection.coordinates(i);
        ASSERT_NEAR(one.weight() / mixture.Weight(x[i]), 1, 1e-6) << prior << " " << x[i];
        ASSERT_EQ(one.selected(), x[i] > selection.cut() || selection.cut() == 0);
      }
    }
  }
}

TEST(Selection, MmleMaximisesTheLikelihood) {
  const std::vector<double> x = WithSignals(400, 20, 4);
  for (const v1::Prior prior : kPriors) {
    const auto likelihood = [&](double tau) {
      Mixture mixture(prior, tau);
      double sum = 0;
      for (const double value : x) sum += mixture.LogMarginal(value);
      return sum;
    };
    const double tau = SelectSignals(x, Options(prior)).value().tau();
    for (const double other : {tau * 0.995, tau * 1.005, 0.0025, 0.03, 1.0}) {
      EXPECT_GT(likelihood(tau), likelihood(other)) << prior << " " << other;
    }
  }
}

TEST(Selection, PureNoiseGivesASmallTauAndFewSignals) {
  for (const v1::Prior prior : kPriors) {
    const v1::Selection noise = SelectSignals(WithSignals(4000, 0, 0), Options(prior)).value();
    EXPECT_LT(noise.tau(), 0.02);
    EXPECT_LE(noise.selected_count(), 1);
    EXPECT_EQ(SelectSignals(std::vector{0.0}, Options(prior)).value().selected_count(), 0);
    EXPECT_DOUBLE_EQ(SelectSignals(std::vector(8, 0.0), Options(prior)).value().tau(), 0.125);
  }
}

TEST(Selection, FollowsTheUnitsOfTheNoiseAndTheCut) {
  std::vector<double> x = WithSignals(2000, 20, 8);
  v1::SelectOptions options;
  options.set_signals(20);
  options.set_alpha(0.8);
  const v1::Selection unit = SelectSignals(x, options).value();
  EXPECT_EQ(unit.selected_count(), 20);
  EXPECT_NEAR(DirectWeight(v1::PRIOR_HORSESHOE, 0.01, unit.cut()), 0.8, 1e-7);
  for (double& value : x) value *= 30;
  options.set_noise(30);
  EXPECT_NEAR(SelectSignals(x, options).value().coordinates(1).posterior_mean(),
              x[1] * unit.coordinates(1).weight(), 1e-9);
  options.set_estimate_noise(true);
  EXPECT_NEAR(SelectSignals(x, options).value().noise(), 30, 2);
  options.clear_sparsity();
  EXPECT_FALSE(SelectSignals(std::vector{0.0, 0.0, 1.0}, options).ok());
}

TEST(Selection, BenjaminiHochbergMatchesItsDefinition) {
  for (const size_t signals : {0, 3, 40, 150, 300}) {
    for (const double fdr : {0.01, 0.1, 0.7}) {
      const std::vector<double> x = WithSignals(300, signals, 2.5);
      std::vector<double> p = x;
      for (double& value : p) value = std::erfc(std::abs(value) / std::sqrt(2));
      std::ranges::sort(p);
      size_t count = p.size();
      while (count > 0 && p[count - 1] > fdr * static_cast<double>(count) / 300) --count;
      v1::SelectOptions options = Options(v1::PRIOR_HORSESHOE, 0.1);
      options.set_fdr(fdr);
      EXPECT_EQ(SelectSignals(x, options).value().bh_selected_count(), count);
    }
  }
}

}  // namespace
}  // namespace lockstep
