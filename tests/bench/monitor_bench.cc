// Monitor alone, on one core: speed, memory and the time to create one.
#include <benchmark/benchmark.h>
#include <malloc.h>

#include <random>
#include <vector>

#include "service/monitor/monitor.h"

namespace lockstep {
namespace {

// More rows than any window, and more values than the caches hold.
constexpr size_t kFewestRows = 2000;
constexpr size_t kFewestValues = 16'000'000;

v1::StreamConfig Config(size_t channels) {
  v1::StreamConfig config;
  for (size_t i = 0; i < channels; ++i) config.add_channels()->set_name(std::to_string(i));
  return config;
}

std::vector<float> Noise(size_t channels) {
  std::mt19937 random(1);
  std::normal_distribution<float> normal;
  std::vector<float> values(std::max(kFewestRows, kFewestValues / channels) * channels);
  for (float& value : values) value = normal(random);
  return values;
}

double HeapBytes() {
  const auto heap = mallinfo2();
  return static_cast<double>(heap.uordblks + heap.hblkhd);
}

void Apply(benchmark::State& state, v1::Search search) {
  const auto channels = static_cast<size_t>(state.range(0));
  const std::vector<float> values = Noise(channels);
  // Each pass starts at another row and column, so that the stream shows no cycle.
  std::mt19937 random(2);
  const size_t size = values.size() / channels / 2 * channels;
  const auto next_rows = [&] { return Rows{std::span(values).subspan(random() % size, size)}; };
  const double heap_before = HeapBytes();
  const auto bytes_per_channel = [&] {
    return (HeapBytes() - heap_before) / static_cast<double>(channels);
  };
  v1::StreamConfig config = Config(channels);
  config.mutable_settings()->set_search(search);
  Monitor monitor = *Monitor::Create(config);
  monitor.Apply(next_rows());
  state.counters["bytes/channel, early"] = bytes_per_channel();
  for ([[maybe_unused]] auto _ : state) benchmark::DoNotOptimize(monitor.Apply(next_rows()));
  state.counters["bytes/channel, late"] = bytes_per_channel();
  state.counters["rows"] = static_cast<double>(monitor.rows());
  state.counters["values/s"] = {static_cast<double>(size),
                                benchmark::Counter::kIsIterationInvariantRate};
}

void EverySize(benchmark::internal::Benchmark* benchmark) {
  benchmark->ArgsProduct({{16, 128, 1024, 10'000, 100'000}})
      ->MinTime(2)
      ->Unit(benchmark::kMillisecond);
}
BENCHMARK_CAPTURE(Apply, everywhere, v1::SEARCH_EVERYWHERE)->Apply(EverySize);
BENCHMARK_CAPTURE(Apply, neighbours, v1::SEARCH_NEIGHBOURS)->Apply(EverySize);

void Create(benchmark::State& state) {
  const v1::StreamConfig config = Config(state.range(0));
  for ([[maybe_unused]] auto _ : state) benchmark::DoNotOptimize(Monitor::Create(config));
}
BENCHMARK(Create)->ArgsProduct({{16, 1024, 100'000}})->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace lockstep

BENCHMARK_MAIN();
