#include "service/stats/tester.h"

#include <google/protobuf/text_format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <numeric>
#include <set>

#include "service/stats/risk.h"
#include "service/stats/test_options.h"

namespace lockstep {
namespace {

using Values = std::vector<double>;

v1::TestOptions Options(const std::string& test, const std::string& rest = "") {
  v1::TestOptions options;
  const std::string text = "test: TEST_KIND_" + test + " " + rest;
  EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(text, &options));
  return options;
}

Values Noise(size_t size, Random& random) {
  Values x(size);
  DrawNoise(x, random);
  return x;
}

// A class, and a way to tell its sets that owes nothing to the code under test.
struct Case {
  std::string text;
  size_t n;
  std::function<bool(const Indices&)> has;
  bool has_glrt = true;

  v1::TestOptions For(const std::string& test, const std::string& rest = "") const {
    return Options(test, "rho: 0.6 set_class {" + text + "} " + rest);
  }

  std::vector<Indices> Sets() const {
    std::vector<Indices> sets;
    for (uint32_t mask = 1; mask < 1U << n; ++mask) {
      Indices set;
      for (uint32_t rest = mask; rest != 0; rest &= rest - 1) set.push_back(std::countr_zero(rest));
      if (has(set)) sets.push_back(set);
    }
    return sets;
  }
};

// Whether the places are `length` neighbours, on a circle if its size is given.
bool IsRun(const std::set<uint32_t>& places, size_t length, uint32_t circle = 1000) {
  const auto is_last = [&](uint32_t place) { return !places.contains((place + 1) % circle); };
  return places.size() == length && std::ranges::count_if(places, is_last) <= 1;
}

std::set<uint32_t> Along(const Indices& set, uint32_t stride, uint32_t length) {
  std::set<uint32_t> places;
  for (const uint32_t i : set) places.insert(i / stride % length);
  return places;
}

// Four edges that leave five nodes in one piece.
bool IsTree(const Indices& set) {
  const std::string ends = "01020304121314232434";
  std::string piece = "01234";
  for (const size_t edge : set) {
    const char from = piece[ends[2 * edge] - '0'];
    const char to = piece[ends[2 * edge + 1] - '0'];
    std::ranges::replace(piece, from, to);
  }
  return set.size() == 4 && std::ranges::count(piece, piece[0]) == 5;
}

std::vector<Case> Cases() {
  using S = const Indices&;
  return {
      {"k: 4", 11, [](S s) { return IsRun(Along(s, 1, 11), 4, 11); }},
      {"k: 3 no_wrap: true", 10, [](S s) { return IsRun(Along(s, 1, 10), 3); }},
      {"k: 5", 5, [](S s) { return s.size() == 5; }},
      {"kind: KIND_SETS k: 4", 9, [](S s) { return s.size() == 4; }},
      {"shape: [3, 4] k: 4", 12,
       [](S s) {
         return s.size() == 4 && IsRun(Along(s, 4, 3), 2, 3) && IsRun(Along(s, 1, 4), 2, 4);
       }},
      {"shape: [2, 3, 2] sides: [1, 2, 2] no_wrap: true", 12,
       [](S s) { return s.size() == 4 && IsRun(Along(s, 6, 2), 1) && IsRun(Along(s, 2, 3), 2); }},
      {"sets {indices: [0, 5]} sets {indices: [5, 1, 2]} sets {indices: [1, 2, 3, 4]}", 6,
       [](S s) { return s == Indices{0, 5} || s == Indices{1, 2, 5} || s == Indices{1, 2, 3, 4}; }},
      {"kind: KIND_MATCHINGS", 16,
       [](S s) { return s.size() == 4 && Along(s, 4, 4).size() + Along(s, 1, 4).size() == 8; },
       false},
      {"kind: KIND_SPANNING_TREES", 10, IsTree, false},
  };
}

struct Scores {
  double local_sum;
  double glrt;
  double ratio;
};

// By Gaussian elimination on A_S, which gives x'A⁻¹x and the determinant.
Scores Score(const Values& x, const Indices& set, double rho) {
  Values u;
  for (const uint32_t i : set) u.push_back(x[i]);
  const double sum = std::reduce(u.begin(), u.end());
  double form = std::inner_product(u.begin(), u.end(), u.begin(), 0.0);
  double determinant = 1;
  double pivot = 1;
  double beside = rho;
  for (size_t i = 0; i < u.size(); ++i) {
    form -= u[i] * u[i] / pivot;
    determinant *= pivot;
    for (size_t j = i + 1; j < u.size(); ++j) u[j] -= beside / pivot * u[i];
    const double removed = beside * beside / pivot;
    pivot -= removed;
    beside -= removed;
  }
  return {sum * sum / static_cast<double>(u.size()), form, std::exp(form / 2) / sqrt(determinant)};
}

void ExpectBestOf(const Case& one, const std::vector<Indices>& sets, const Values& x,
                  const std::string& test, double Scores::* score) {
  double best = -1e300;
  for (const Indices& set : sets) best = std::max(best, Score(x, set, 0.6).*score);
  const v1::TestResult result = TestVector(x, one.For(test, "simulations: 0")).value();
  const Indices found(result.set().begin(), result.set().end());
  EXPECT_NEAR(result.statistic(), best, 1e-9) << test;
  EXPECT_TRUE(one.has(found)) << test;
  EXPECT_NEAR(Score(x, found, 0.6).*score, best, 1e-9) << test;
}

TEST(Tester, EveryMaximiserEqualsBruteForce) {
  Random random(1);
  for (const Case& one : Cases()) {
    SCOPED_TRACE(one.text);
    const std::vector<Indices> sets = one.Sets();
    for (int trial = 0; trial < 40; ++trial) {
      Values x = Noise(one.n, random);
      if (trial % 4 == 0) std::ranges::for_each(x, [](double& value) { value = round(value); });
      ExpectBestOf(one, sets, x, "LOCAL_SUM", &Scores::local_sum);
      if (one.has_glrt) ExpectBestOf(one, sets, x, "GLRT", &Scores::glrt);
      double mean = 0;
      for (const Indices& set : sets) mean += Score(x, set, 0.6).ratio;
      mean /= static_cast<double>(sets.size());
      EXPECT_NEAR(TestVector(x, one.For("BAYES", "simulations: 0"))->statistic() / mean, 1, 1e-9);
    }
  }
}

TEST(Tester, AHugeValueLeavesTheOtherSetsExact) {
  const Values x = {-1e20, 0.3, 2, 2.1, 1.9, -1};
  for (const std::string kind : {"KIND_INTERVALS", "KIND_SETS"}) {
    const auto result =
        TestVector(x, Options("GLRT", "rho: 0.6 set_class {k: 3 kind: " + kind + "}"));
    EXPECT_NEAR(result->statistic(), Score(x, {2, 3, 4}, 0.6).glrt, 1e-9);
  }
}

// Theorem 2.1 from the overlap of every pair of sets.
double DirectBound(const std::vector<Indices>& sets, double rho) {
  std::map<size_t, double> chances;
  for (const Indices& first : sets) {
    for (const Indices& second : sets) {
      Indices both;
      std::ranges::set_intersection(first, second, std::back_inserter(both));
      chances[both.size()] += std::pow(sets.size(), -2);
    }
  }
  double best = 0;
  for (int step = 1; step < 1000; ++step) {
    const double a = step * 0.005;
    const double nu = rho * a * a / (1 + rho) - std::log(1 - rho * rho) / 2;
    double moment = 0;
    for (const auto& [size, chance] : chances) moment += chance * std::pow(std::exp(nu), size);
    best = std::max(best, std::erf(a / std::sqrt(2)) * (1 - std::sqrt(moment - 1) / 2));
  }
  return best;
}

TEST(Risk, DrawsAreUniformAndTheBoundIsTheTheorems) {
  Random random(2);
  for (const Case& one : Cases()) {
    SCOPED_TRACE(one.text);
    const std::vector<Indices> sets = one.Sets();
    const auto made = MakeSetClass(one.For("GLRT").set_class(), one.n).value();
    EXPECT_NEAR(made->facts().log_count, std::log(sets.size()), 1e-9);
    std::map<Indices, int> draws;
    for (size_t i = 0; i < 100 * sets.size(); ++i) {
      Indices set = made->Draw(random);
      std::ranges::sort(set);
      ++draws[set];
    }
    for (const Indices& set : sets) EXPECT_NEAR(draws[set], 100, 45);
    // The overlap of trees is only bounded.
    const double slack = one.text == "kind: KIND_SPANNING_TREES" ? 0.02 : 1e-3;
    EXPECT_NEAR(RiskLowerBound(*made, 0.1), DirectBound(sets, 0.1) - slack / 2, slack / 2 + 1e-5);
  }
}

TEST(Risk, SimulationMatchesTheSquaredSumsKnownRisk) {
  const double variance = 1 + 0.5 * 40 * 39 / 100;
  const double cut = std::sqrt(std::log(variance) * variance / (variance - 1) / 2);
  const auto [risk, power] =
      SimulateRisk(*MakeSquaredSum(100), *MakeSubsets(100, 40), 100, 0.5, 10'000, Random(3));
  EXPECT_NEAR(risk, std::erfc(cut) + std::erf(cut / std::sqrt(variance)), 0.02);
  EXPECT_NEAR(power, std::erfc(1.96 / std::sqrt(2 * variance)), 0.02);
}

// The share of noise vectors, rounded to `unit` if it is given, that are rejected at level 0.1.
double FalseAlarms(v1::TestOptions options, size_t n, double unit = 0) {
  constexpr int kVectors = 1000;
  options.set_level(0.1);
  Tester tester = Tester::Create(options, n).value();
  Random random(4);
  double rejected = 0;
  for (int i = 0; i < kVectors; ++i) {
    Values x = Noise(n, random);
    for (double& value : x) value = unit > 0 ? std::round(value / unit) * unit : value;
    rejected += tester.Test(x).value().reject() ? 1 : 0;
  }
  return rejected / kVectors;
}

TEST(Tester, PValuesAreUniformOnNoiseAndBoundsAreCautious) {
  for (const Case& one : Cases()) {
    for (const std::string test : {"LOCAL_SUM", "GLRT", "BAYES"}) {
      if (test == "GLRT" && !one.has_glrt) continue;
      EXPECT_NEAR(FalseAlarms(one.For(test), one.n), 0.1, 0.035) << test << " " << one.text;
      EXPECT_LT(FalseAlarms(one.For(test, "simulations: 0"), one.n), 0.135) << test << one.text;
    }
  }
  EXPECT_NEAR(FalseAlarms(Options("SQUARED_SUM"), 50), 0.1, 0.035);
  EXPECT_NEAR(FalseAlarms(Options("LOCAL_SUM"), 50), 0.1, 0.035);
  EXPECT_LT(FalseAlarms(Options("LOCAL_SUM", "simulations: 0"), 50), 0.1);
}

TEST(Tester, CountsAreValidOnNoiseEvenWhenItIsRounded) {
  for (const std::string bins : {"", "bins: 500"}) {
    for (const double unit : {0.0, 0.1}) {
      const double simulated = FalseAlarms(Options("GOF", bins), 200, unit);
      EXPECT_LT(simulated, 0.135) << bins << unit;
      EXPECT_GT(simulated, 0.01) << bins << unit;
      EXPECT_LT(FalseAlarms(Options("GOF", bins + " simulations: 0"), 200, unit), 0.1);
    }
  }
}

TEST(Tester, FindsAPlantedIntervalAndAPileOfUnknownSize) {
  Random random(5);
  Values x = Noise(1000, random);
  for (size_t i = 300; i < 340; ++i) x[i] = 1.7 + x[i] / 10'000;
  const v1::TestResult sum = TestVector(x, Options("LOCAL_SUM")).value();
  EXPECT_LT(sum.p_value(), 1e-9);
  EXPECT_NEAR(sum.set(0), 300, 12);
  EXPECT_NEAR(sum.set_size(), 40, 12);
  const v1::TestResult pile = TestVector(x, Options("GOF")).value();
  EXPECT_LT(pile.p_value(), 1e-9);
  EXPECT_EQ(std::ranges::count_if(pile.set(), [](uint32_t i) { return i >= 300 && i < 340; }), 40);
  EXPECT_LT(pile.set_size(), 44);
}

TEST(Tester, UsesThePapersThresholds) {
  const Values x = {-2.1, 0.1, 0.2, 0.6, 0.3, 0.7, 3, -0.4};
  const auto at_paper = [&](const std::string& test, const std::string& rest) {
    return TestVector(x, Options(test, "paper_threshold: true " + rest)).value();
  };
  const v1::TestResult gof = at_paper("GOF", "bins: 4");
  EXPECT_EQ(Indices(gof.set().begin(), gof.set().end()), (Indices{1, 2, 3, 4}));
  EXPECT_DOUBLE_EQ(gof.threshold(), 2 + std::sqrt(6 * std::log(4)));
  EXPECT_FALSE(gof.reject());
  const v1::TestResult sum = at_paper("LOCAL_SUM", "set_class {k: 2}");
  EXPECT_DOUBLE_EQ(sum.threshold(), 2 * std::log(8));
  EXPECT_TRUE(sum.reject());
  EXPECT_NEAR(at_paper("GLRT", "rho: 0.5 set_class {k: 2}").threshold(), 5.4389, 1e-4);
  EXPECT_NEAR(at_paper("GLRT", "rho: 0.5 set_class {k: 2 kind: KIND_SETS}").threshold(), -0.68995,
              1e-4);
  EXPECT_EQ(at_paper("BAYES", "rho: 0.5 set_class {k: 2}").threshold(), 1);
}

TEST(Tester, TheSeedDecidesAndATesterChangesNothing) {
  Random random(6);
  const v1::TestOptions options = Options("LOCAL_SUM", "set_class {k: 3}");
  Tester tester = Tester::Create(options, 30).value();
  for (int i = 0; i < 5; ++i) {
    const Values x = Noise(30, random);
    EXPECT_EQ(tester.Test(x)->p_value(), TestVector(x, options)->p_value());
  }
  const Values x = Noise(30, random);
  EXPECT_NE(TestVector(x, Options("LOCAL_SUM", "set_class {k: 3} seed: 1"))->p_value(),
            tester.Test(x)->p_value());
  EXPECT_TRUE(absl::IsCancelled(TestVector(x, options, [] { return true; }).status()));
}

TEST(Tester, RefusalsNameTheCause) {
  const std::vector<std::array<std::string, 3>> refusals = {
      {"UNSPECIFIED", "", "choose a test"},
      {"GLRT", "set_class {k: 2}", "need rho"},
      {"GLRT", "rho: 1 set_class {k: 2}", "rho must be"},
      {"GLRT", "rho: 0.5", "need k"},
      {"GLRT", "rho: 0.5 set_class {kind: KIND_MATCHINGS}", "no exact method"},
      {"GLRT", "rho: 0.5 set_class {kind: KIND_SPANNING_TREES}", "no exact method"},
      {"BAYES", "rho: 0.5 set_class {kind: KIND_SETS k: 9}", "has to list"},
      {"LOCAL_SUM", "set_class {k: 37}", "k must be"},
      {"LOCAL_SUM", "set_class {kind: KIND_MATCHINGS k: 5}", "a set of 6"},
      {"LOCAL_SUM", "set_class {shape: [5, 7] k: 4}", "35 cells"},
      {"LOCAL_SUM", "set_class {shape: [4, 9] k: 25}", "does not fit"},
      {"LOCAL_SUM", "set_class {sets {indices: 36}}", "index 36"},
      {"LOCAL_SUM", "set_class {sets {indices: [1, 1]}}", "twice"},
      {"LOCAL_SUM", "simulations: 5", "never reject"},
      {"LOCAL_SUM", "simulations: 2000000", "at most 1000000"},
      {"SQUARED_SUM", "paper_threshold: true", "no threshold"},
      {"GOF", "bins: 1", "bins must be"},
      {"GOF", "level: nan", "level must be"}};
  for (const auto& [test, rest, cause] : refusals) {
    const std::string message = TestVector(Values(36), Options(test, rest)).status().ToString();
    EXPECT_NE(message.find(cause), std::string::npos) << message;
  }
}

}  // namespace
}  // namespace lockstep
