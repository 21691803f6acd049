// The calls on one vector, on one core, from the options to the finished message.
#include <benchmark/benchmark.h>

#include <cmath>
#include <vector>

#include "service/stats/mixture/fit.h"
#include "service/stats/selection.h"
#include "service/stats/tester.h"

namespace lockstep {
namespace {

constexpr size_t kMillion = 1'000'000;

std::vector<double> Noise(size_t size) {
  Random random(1);
  std::vector<double> x(size);
  DrawNoise(x, random);
  return x;
}

std::vector<double> WithSignals(size_t size) {
  std::vector<double> x = Noise(size);
  for (size_t i = 0; i < size; i += 100) x[i] += 4;
  return x;
}

void Select(benchmark::State& state) {
  const std::vector<double> x = WithSignals(state.range(0));
  v1::SelectOptions options;
  options.set_prior(static_cast<v1::Prior>(state.range(1)));
  state.SetLabel(v1::Prior_Name(options.prior()));
  for ([[maybe_unused]] auto _ : state) benchmark::DoNotOptimize(SelectSignals(x, options).value());
}
BENCHMARK(Select)
    ->Args({1000, v1::PRIOR_HORSESHOE})
    ->ArgsProduct({{kMillion}, benchmark::CreateDenseRange(1, v1::Prior_MAX, 1)})
    ->Unit(benchmark::kMillisecond);

// The same without the message, which takes an allocation per coordinate.
void TauAndWeights(benchmark::State& state) {
  std::vector<double> scores = WithSignals(kMillion);
  for (double& score : scores) score = std::abs(score);
  for ([[maybe_unused]] auto _ : state) {
    Mixture mixture(v1::PRIOR_HORSESHOE, LikeliestTau(v1::PRIOR_HORSESHOE, scores, 1));
    benchmark::DoNotOptimize(Weights(mixture, scores));
  }
}
BENCHMARK(TauAndWeights)->Unit(benchmark::kMillisecond);

// The arguments are n, the test, the class, k or 0, and whether the p-value is simulated.
void Test(benchmark::State& state) {
  const std::vector<double> x = Noise(state.range(0));
  v1::TestOptions options;
  options.set_test(static_cast<v1::TestKind>(state.range(1)));
  options.set_rho(0.5);
  v1::SetClass& sets = *options.mutable_set_class();
  sets.set_kind(static_cast<v1::SetClass::Kind>(state.range(2)));
  if (state.range(3) > 0) {
    sets.set_k(state.range(3));
    options.set_bins(state.range(3));
  }
  if (state.range(4) == 0) options.set_simulations(0);
  state.SetLabel(v1::TestKind_Name(options.test()) + " " + v1::SetClass::Kind_Name(sets.kind()));
  for ([[maybe_unused]] auto _ : state) benchmark::DoNotOptimize(TestVector(x, options).value());
}
BENCHMARK(Test)
    ->Name("Statistic")
    ->ArgsProduct({{kMillion}, {1, 2, 3, 4, 5}, {v1::SetClass::KIND_INTERVALS}, {1000}, {0}})
    ->ArgsProduct({{kMillion}, {2, 3}, {v1::SetClass::KIND_SETS}, {1000}, {0}})
    ->ArgsProduct({{kMillion}, {2, 4}, {v1::SetClass::KIND_INTERVALS}, {0}, {0}})
    ->Args({256 * 256, 2, v1::SetClass::KIND_MATCHINGS, 0, 0})
    ->Args({256 * 513, 2, v1::SetClass::KIND_SPANNING_TREES, 0, 0})
    ->Unit(benchmark::kMillisecond);
BENCHMARK(Test)
    ->Name("WithPValue")
    ->ArgsProduct({{1024, kMillion}, {2, 3}, {1, 2}, {32}, {1}})
    ->Unit(benchmark::kMillisecond);

// What a stream pays the first time that it meets a τ.
void TabulateRule(benchmark::State& state) {
  for ([[maybe_unused]] auto _ : state) {
    Mixture mixture(v1::PRIOR_HORSESHOE, 1e-3);
    for (int i = 0; i <= 80; ++i) benchmark::DoNotOptimize(mixture.Weight(i / 8.0));
  }
}
BENCHMARK(TabulateRule)->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace lockstep

BENCHMARK_MAIN();
