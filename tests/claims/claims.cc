// Reproduces the two papers' claims by seeded simulation, draws them in the folder given, and exits
// with 1 if any fails.

#include <algorithm>
#include <cmath>
#include <format>
#include <fstream>
#include <map>
#include <print>

#include "service/stats/normal.h"
#include "service/stats/risk.h"
#include "service/stats/selection.h"
#include "service/stats/test_options.h"
#include "tests/claims/chart.h"

namespace lockstep {
namespace {

constexpr size_t kRuns = 2000;
// About three standard errors of a simulated risk.
constexpr double kMargin = 0.05;
constexpr char kBound[] = "lower bound";

const std::map<v1::TestKind, std::string> kTests = {{v1::TEST_KIND_SQUARED_SUM, "squared-sum"},
                                                    {v1::TEST_KIND_LOCAL_SUM, "local-sum"},
                                                    {v1::TEST_KIND_GLRT, "glrt"},
                                                    {v1::TEST_KIND_GOF, "gof"},
                                                    {v1::TEST_KIND_BAYES, "bayes"}};
const std::map<v1::Prior, std::string> kPriors = {
    {v1::PRIOR_HORSESHOE, "horseshoe"},
    {v1::PRIOR_HORSESHOE_PLUS, "horseshoe-plus"},
    {v1::PRIOR_STRAWDERMAN_BERGER, "strawderman-berger"},
    {v1::PRIOR_NORMAL_GAMMA, "normal-gamma"},
    {v1::PRIOR_INVERSE_GAUSSIAN, "inverse-gaussian"},
    {v1::PRIOR_SPIKE_SLAB_LASSO, "spike-slab-lasso"}};

class Report {
 public:
  explicit Report(std::string folder) : folder_(std::move(folder)) {}

  void Claim(bool holds, const std::string& text) {
    std::print("{}  {}\n", holds ? "holds" : "FAILS", text);
    ok_ &= holds;
  }

  void Draw(const std::string& name, const Chart& chart) {
    const std::string path = folder_ + "/" + name + ".svg";
    if (!(std::ofstream(path) << ToSvg(chart) << std::flush)) Claim(false, "cannot write " + path);
  }

  bool ok() const { return ok_; }

 private:
  std::string folder_;
  bool ok_ = true;
};

Axis RiskAxis() { return PlainAxis("false alarms + misses", {0, 0.25, 0.5, 0.75, 1}); }
double LogOdds(double rho) { return std::log10(rho / (1 - rho)); }
double FromLogOdds(double x) { return 1 / (1 + std::pow(10, -x)); }

Axis RhoAxis(const std::vector<double>& ticks) {
  Axis axis = PlainAxis("correlation ρ", ticks);
  for (auto& tick : axis.ticks) tick.first = LogOdds(tick.first);
  return axis;
}

// Adds the risk of every test that the class allows, and the lower bound, at position x.
void AddRisks(Panel& panel, double x, v1::SetClass::Kind kind, size_t n, size_t k, double rho,
              size_t runs = kRuns) {
  v1::TestOptions options;
  options.set_rho(rho);
  options.mutable_set_class()->set_kind(kind);
  options.mutable_set_class()->set_k(k);
  const auto sets = MakeSetClass(options.set_class(), n).value();
  panel.x.push_back(x);
  panel.Add(kBound, RiskLowerBound(*sets, rho), true);
  for (const auto& [test, name] : kTests) {
    options.set_test(test);
    const auto statistic = MakeStatistic(options, n);
    if (!statistic.ok()) continue;
    panel.Add(name, SimulateRisk(**statistic, *sets, n, rho, runs, SeededRandom(1)).risk);
  }
}

// The most that any test's risk falls below that line.
double DeepestBelow(const Panel& panel, const std::string& name) {
  double deepest = 0;
  for (const Line& line : panel.lines) {
    if (line.is_reference) continue;
    for (size_t i = 0; i < line.y.size(); ++i) {
      deepest = std::max(deepest, panel[name][i] - line.y[i]);
    }
  }
  return deepest;
}

void RiskAgainstTheBound(Report& report) {
  Chart chart{"Each test's risk against the lower bound, n = 1,024",
              RhoAxis({0.01, 0.1, 0.5, 0.9, 0.99, 0.999}), RiskAxis()};
  double below_bound = 0;
  double below_bayes = 0;
  for (const auto kind : {v1::SetClass::KIND_INTERVALS, v1::SetClass::KIND_SETS}) {
    const bool intervals = kind == v1::SetClass::KIND_INTERVALS;
    for (const size_t k : {4, 32, 256}) {
      Panel& panel = chart.panels.emplace_back();
      panel.title = std::format("{}, k = {}", intervals ? "intervals" : "sets", k);
      for (int step = 0; step <= 15; ++step) {
        const double x = std::lerp(LogOdds(0.01), LogOdds(0.999), step / 15.0);
        AddRisks(panel, x, kind, 1024, k, FromLogOdds(x));
      }
      below_bound = std::max(below_bound, DeepestBelow(panel, kBound));
      if (intervals) below_bayes = std::max(below_bayes, DeepestBelow(panel, "bayes"));
    }
  }
  report.Claim(below_bound < kMargin,
               std::format("no test beats the lower bound (by {:.3f} at most)", below_bound));
  report.Claim(below_bayes < kMargin,
               std::format("no test beats the Bayes test (by {:.3f} at most)", below_bayes));
  report.Draw("risk", chart);
}

void GlrtFailsOnSets(Report& report) {
  Panel panel{"sets, k = n^0.69, ρ = 0.3"};
  Axis sizes{"coordinates n"};
  for (int bits = 8; bits <= 18; bits += 2) {
    const size_t n = size_t{1} << bits;
    sizes.ticks.emplace_back(bits, std::to_string(n));
    AddRisks(panel, bits, v1::SetClass::KIND_SETS, n, std::lround(std::pow(n, 0.69)), 0.3, 1000);
  }
  const auto& sum = panel["squared-sum"];
  const auto& glrt = panel["glrt"];
  report.Claim(
      sum.back() < sum.front() - 0.25 && glrt.back() > sum.back() + 0.2,
      std::format("as n grows on k-sets, the squared sum's risk goes from {:.2f} to {:.2f} "
                  "and the GLRT's only from {:.2f} to {:.2f}",
                  sum.front(), sum.back(), glrt.front(), glrt.back()));
  report.Draw(
      "glrt-on-sets",
      {"The GLRT fails on sets where the squared sum succeeds", sizes, RiskAxis(), {panel}});
}

void HistogramWinsNearOne(Report& report) {
  Panel panel{"sets, n = 4,096, k = 32"};
  for (int step = 0; step <= 12; ++step) {
    const double x = LogOdds(0.999999) * step / 12;
    AddRisks(panel, x, v1::SetClass::KIND_SETS, 4096, 32, FromLogOdds(x));
  }
  const double gof = panel["gof"].back();
  const double sums = std::min(panel["squared-sum"].back(), panel["local-sum"].back());
  report.Claim(gof < kMargin && sums > 0.8,
               std::format("at ρ = 0.999999 the histogram test's risk is {:.2f}, and the better "
                           "sum's {:.2f}",
                           gof, sums));
  report.Draw("histogram",
              {"As ρ nears 1 the histogram test wins, without knowing k or ρ as the GLRT must",
               RhoAxis({0.5, 0.9, 0.99, 0.999, 0.9999, 0.99999, 0.999999}),
               RiskAxis(),
               {panel}});
}

constexpr size_t kCoordinates = 10'000;
constexpr size_t kSignals = 100;
constexpr int kVectors = 40;

// Means over the vectors.
struct Errors {
  double rates = 0;  // FDR + FNR
  double count = 0;
};

// The first kSignals coordinates have a signal of `size`, or one drawn from N(0, size²).
Errors Select(const v1::SelectOptions& options, double size, bool drawn, bool by_bh = false) {
  Random random = SeededRandom(1);
  Errors errors;
  std::vector<double> x(kCoordinates);
  std::vector<double> signals(kSignals, 1);
  for (int run = 0; run < kVectors; ++run) {
    DrawNoise(x, random);
    if (drawn) DrawNoise(signals, random);
    for (size_t i = 0; i < kSignals; ++i) x[i] += size * signals[i];
    const v1::Selection selection = SelectSignals(x, options).value();
    double found = 0;
    double wrong = 0;
    for (const v1::Coordinate& one : selection.coordinates()) {
      if (by_bh ? one.bh_selected() : one.selected()) ++(one.index() < kSignals ? found : wrong);
    }
    errors.rates += (wrong / std::max(found + wrong, 1.0) + 1 - found / kSignals) / kVectors;
    errors.count += (wrong + kSignals - found) / kVectors;
  }
  return errors;
}

v1::SelectOptions WithKnownCount(v1::Prior prior) {
  v1::SelectOptions options;
  options.set_prior(prior);
  options.set_signals(kSignals);
  return options;
}

void ErrorRatesFall(Report& report) {
  const double boundary = std::sqrt(2 * std::log(1.0 * kCoordinates / kSignals));
  v1::SelectOptions counted;
  counted.set_tau_estimator(v1::TAU_ESTIMATOR_COUNT);
  Panel known{"τ = p/n"};
  Panel estimated{"τ by mmle"};
  for (int step = 2; step <= 10; ++step) {
    known.x.push_back(step / 4.0);
    const double size = known.x.back() * boundary;
    for (const auto& [prior, name] : kPriors) {
      v1::SelectOptions options = WithKnownCount(prior);
      known.Add(name, Select(options, size, false).rates);
      options.clear_sparsity();
      estimated.Add(name, Select(options, size, false).rates);
    }
    const double bh = Select(counted, size, false, true).rates;
    for (Panel* panel : {&known, &estimated}) panel->Add("BH at 0.1", bh, true);
  }
  estimated.x = known.x;
  double below = 1;
  double above = 0;
  for (const Panel* panel : {&known, &estimated}) {
    for (const auto& [prior, name] : kPriors) {
      below = std::min(below, (*panel)[name].front());
      above = std::max(above, (*panel)[name].back());
    }
  }
  report.Claim(below > 0.9 && above < 0.15,
               std::format("for every prior, FDR + FNR is at least {:.2f} at half of √(2 log(n/p)) "
                           "and at most {:.2f} at 2.5 times it",
                           below, above));
  report.Draw("fdr-fnr", {"FDR + FNR falls as signals pass √(2 log(n/p)); n = 10,000, p = 100",
                          PlainAxis("signal / √(2 log(n/p))", {0.5, 1, 1.5, 2, 2.5}),
                          PlainAxis("FDR + FNR", {0, 0.5, 1, 1.5, 2}),
                          {known, estimated}});
}

double OracleErrors(double psi) {
  const double share = 1.0 * kSignals / kCoordinates;
  const double variance = 1 + psi * psi;
  const double cut =
      std::sqrt(variance / (psi * psi) * (std::log(variance) + 2 * std::log((1 - share) / share)));
  return kCoordinates * ((1 - share) * 2 * NormalTail(cut) +
                         share * (1 - 2 * NormalTail(cut / std::sqrt(variance))));
}

void AdditiveRiskNearsTheOracle(Report& report) {
  Panel panel{"1% of 10,000 coordinates have a signal from N(0, ψ²); τ = 0.01"};
  double lowest = 2;
  double highest = 0;
  for (const double psi : {2, 3, 4, 6, 8, 10, 12, 14, 16}) {
    panel.x.push_back(psi);
    for (const auto& [prior, name] : kPriors) {
      const double errors = Select(WithKnownCount(prior), psi, true).count;
      panel.Add(name, errors);
      lowest = std::min(lowest, errors / OracleErrors(psi));
      highest = std::max(highest, errors / OracleErrors(psi));
    }
    panel.Add("oracle", OracleErrors(psi), true);
  }
  report.Claim(lowest > 0.9 && highest < 1.5,
               std::format("every prior makes {:.2f} to {:.2f} times the oracle's wrong decisions",
                           lowest, highest));
  report.Draw("additive-risk", {"Wrong decisions against the oracle's",
                                PlainAxis("spread of the signals ψ", {2, 4, 6, 8, 10, 12, 14, 16}),
                                PlainAxis("wrong decisions", {0, 25, 50, 75, 100}),
                                {panel}});
}

}  // namespace
}  // namespace lockstep

int main(int argc, char** argv) try {
  lockstep::Report report(argc > 1 ? argv[1] : ".");
  lockstep::RiskAgainstTheBound(report);
  lockstep::GlrtFailsOnSets(report);
  lockstep::HistogramWinsNearOne(report);
  lockstep::ErrorRatesFall(report);
  lockstep::AdditiveRiskNearsTheOracle(report);
  return report.ok() ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "claims: %s\n", error.what());
  return 1;
}
