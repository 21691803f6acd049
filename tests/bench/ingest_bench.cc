// Rows through the C++ client into a real lockstepd on loopback, beside the Monitor alone.
#include <benchmark/benchmark.h>

#include <algorithm>
#include <random>
#include <span>
#include <string>
#include <vector>

#include "client/cpp/client.h"
#include "service/monitor/monitor.h"
#include "tests/support/server_process.h"

namespace lockstep {
namespace {

// Noise in batches of the benchmark's shape: channels, then rows.
template <typename Value>
class Feed {
 public:
  explicit Feed(const benchmark::State& state)
      : width_(state.range(0)), batch_values_(width_ * state.range(1)), values_(size_t{1} << 22) {
    std::mt19937 random(1);
    std::normal_distribution<Value> normal;
    std::ranges::generate(values_, [&] { return normal(random); });
  }

  v1::StreamConfig Config() const {
    v1::StreamConfig config;
    for (size_t i = 0; i < width_; ++i) config.add_channels()->set_name(std::to_string(i));
    return config;
  }

  RowLayout Layout() const { return {width_}; }
  int64_t values_sent() const { return static_cast<int64_t>(sent_); }

  Rows Next() {
    const auto batch = std::span(values_).subspan(sent_ % values_.size(), batch_values_);
    sent_ += batch_values_;
    return {std::span<const Value>(batch)};
  }

 private:
  size_t width_;
  size_t batch_values_;
  std::vector<Value> values_;
  size_t sent_ = 0;
};

template <typename Value>
void MonitorAlone(benchmark::State& state) {
  Feed<Value> feed(state);
  Monitor monitor = Monitor::Create(feed.Config()).value();
  while (state.KeepRunning()) benchmark::DoNotOptimize(monitor.Apply(feed.Next()));
  state.SetItemsProcessed(feed.values_sent());
}

template <typename Value, v1::Log kLog>
void PipelinedIngest(benchmark::State& state) {
  Feed<Value> feed(state);
  const ServerProcess server;
  const Client client(server.address());
  v1::FeedSettings settings;
  settings.set_log(kLog);
  absl::Status status = client.CreateStream("s", feed.Config(), settings).status();
  Ingest ingest = client.StartIngest("s", feed.Layout());
  while (state.KeepRunning()) {
    status.Update(ingest.Send(feed.Next()));
    // The clock runs until the last batch is applied.
    if (state.iterations() == state.max_iterations) status.Update(ingest.Finish().status());
  }
  if (!status.ok()) state.SkipWithError(status.ToString().c_str());
  state.SetItemsProcessed(feed.values_sent());
}

void PushAndWait(benchmark::State& state) {
  Feed<double> feed(state);
  const ServerProcess server;
  const Client client(server.address());
  absl::Status status = client.CreateStream("s", feed.Config()).status();
  while (state.KeepRunning()) status.Update(client.Push("s", feed.Layout(), feed.Next()).status());
  if (!status.ok()) state.SkipWithError(status.ToString().c_str());
  state.SetItemsProcessed(feed.values_sent());
}

void Shapes(benchmark::internal::Benchmark* benchmark) {
  benchmark->ArgNames({"channels", "rows"})->UseRealTime();
  benchmark->Args({128, 1})->Args({1024, 8})->Args({1024, 128});
}

BENCHMARK(MonitorAlone<double>)->Apply(Shapes);
BENCHMARK(PipelinedIngest<double, v1::LOG_ON>)->Apply(Shapes);
BENCHMARK(PipelinedIngest<float, v1::LOG_ON>)->Apply(Shapes);
BENCHMARK(PipelinedIngest<double, v1::LOG_OFF>)->Apply(Shapes);
BENCHMARK(PipelinedIngest<float, v1::LOG_OFF>)->Apply(Shapes);
BENCHMARK(PushAndWait)->Apply(Shapes);

}  // namespace
}  // namespace lockstep

BENCHMARK_MAIN();
