// Monitor alone: speed and memory by channels, by kind of data, by instruction set and by threads.
#include <hwy/targets.h>
#include <malloc.h>

#include <cmath>
#include <future>
#include <print>

#include "lockstep/v1/saved.pb.h"
#include "service/monitor/monitor.h"
#include "tests/bench/timing.h"

namespace lockstep {
namespace {

constexpr size_t kBatchValues = 32 << 10;
// Models are refitted often until then.
constexpr uint64_t kYoungRows = 2400;

double HeapBytes() {
  const auto heap = mallinfo2();
  return static_cast<double>(heap.uordblks + heap.hblkhd);
}

template <typename Work>
double Milliseconds(Work work) {
  const auto start = Clock::now();
  work();
  return 1e3 * SecondsSince(start);
}

class Run {
 public:
  Run(size_t channels, Noise<float>& noise)
      : channels_(channels),
        batch_(std::max<size_t>(kBatchValues / channels, 1) * channels),
        noise_(noise),
        monitor_(Monitor::Create(ConfigOf(channels)).value()) {
    const auto start = Clock::now();
    while (monitor_.rows() < kYoungRows)
      slowest_young_ = std::max(slowest_young_, Milliseconds([&] { Step(); }));
    young_rate_ = static_cast<double>(monitor_.rows() * channels) / SecondsSince(start) / 1e6;
  }

  // In millions of values a second.
  double Rate() {
    return StepsPerSecond(1, [&] { Step(); }) * static_cast<double>(batch_) / 1e6;
  }

  // Makes fifty channels jump, one after another.
  double RateInAlarms() {
    std::vector<float> row(channels_);
    const uint64_t first = monitor_.rows();
    const auto start = Clock::now();
    for (size_t step = 0; step < 190; ++step) {
      std::ranges::copy(noise_.Next(channels_), row.begin());
      for (size_t i = 0; i < std::min<size_t>(step / 3, 50); ++i) row[i * (channels_ / 50)] += 8;
      monitor_.Apply(Rows{std::span<const float>(row)});
    }
    return static_cast<double>((monitor_.rows() - first) * channels_) / SecondsSince(start) / 1e6;
  }

  Monitor& monitor() { return monitor_; }
  double young_rate() const { return young_rate_; }
  double slowest_young() const { return slowest_young_; }

 private:
  void Step() { monitor_.Apply(Rows{noise_.Next(batch_)}); }

  size_t channels_;
  size_t batch_;
  Noise<float>& noise_;
  Monitor monitor_;
  double young_rate_ = 0;
  double slowest_young_ = 0;
};

void BySize(Noise<float>& noise) {
  for (const size_t channels : {16, 128, 1024, 10'000, 100'000}) {
    const double heap = HeapBytes();
    Run run(channels, noise);
    const double rate = run.Rate();
    std::print(
        "{} channels: {:.0f}M values/s, {:.1f} KB a channel; at first {:.0f}M, slowest batch "
        "{:.1f} ms",
        channels, rate, (HeapBytes() - heap) / 1e3 / static_cast<double>(channels),
        run.young_rate(), run.slowest_young());
    std::print("; snapshot {:.1f} ms",
               Milliseconds([&] { run.monitor().Save().SerializeAsString(); }));
    std::print(", relearning {:.1f} ms\n", Milliseconds([&] { run.monitor().Apply(Relearn{}); }));
  }
}

void ByKind(Noise<float>& noise) {
  Noise<float> gappy = noise;
  Noise<float> heavy = noise;
  for (size_t i = 0; i < noise.pool().size(); ++i) {
    const float other = noise.pool()[(i * 7919 + 13) % noise.pool().size()];
    if (other > 0.5244F) gappy.pool()[i] = NAN;  // 30% of normal values are
    heavy.pool()[i] *= std::exp(other / 2);
  }
  for (const size_t channels : {1024, 10'000}) {
    Run eventful(channels, noise);
    const double in_alarms = eventful.RateInAlarms();
    std::print(
        "{} channels: 30% missing {:.0f}M values/s, heavy tails {:.0f}M, up to {} open alarms "
        "{:.0f}M\n",
        channels, Run(channels, gappy).Rate(), Run(channels, heavy).Rate(),
        eventful.monitor().Status().open_alarm_ids_size(), in_alarms);
  }
}

void ByProcessor(Noise<float>& noise) {
  Noise<float> other = noise;
  Run one(1024, noise);
  Run two(1024, other);
  const double alone = one.Rate();
  std::future<double> beside = std::async(std::launch::async, &Run::Rate, &two);
  const double rate = one.Rate();
  std::print("two streams on two threads: {:.2f}x one\n", (rate + beside.get()) / alone);
  if ((hwy::SupportedTargets() & HWY_AVX3) == 0) return;
  hwy::DisableTargets(HWY_AVX2 - 1);
  std::print("AVX2: {:.0f}% of AVX-512\n", 100 * one.Rate() / alone);
}

}  // namespace
}  // namespace lockstep

int main() try {
  lockstep::Noise<float> noise;
  lockstep::BySize(noise);
  lockstep::ByKind(noise);
  lockstep::ByProcessor(noise);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "monitor_bench: %s\n", error.what());
  return 1;
}
