// Monitor alone: speed and memory by channels, on realistic rows and on noise, in a storm of
// alarms, and by threads.
//
//   monitor_bench [sizes|storm|threads]
//   monitor_bench rows CHANNELS ROWS     writes realistic rows as floats, for the other benchmarks
#include <hwy/targets.h>
#include <malloc.h>
#include <tbb/global_control.h>

#include <cstdio>
#include <future>
#include <print>
#include <string_view>

#include "lockstep/v1/saved.pb.h"
#include "service/monitor/monitor.h"
#include "tests/bench/timing.h"
#include "tests/support/realistic.h"

namespace lockstep {
namespace {

constexpr size_t kBatchValues = 32 << 10;
// Models are refitted often until the day has been learned.
constexpr uint64_t kYoungRows = 6000;
// One event, and the quiet until the next.
constexpr uint64_t kFewestTimedRows = 1500;

using Source = std::function<Rows(size_t rows)>;

Source Realistic(size_t channels) {
  return [source = std::make_shared<RealisticRows<float>>(channels)](size_t rows) {
    return source->Next(rows);
  };
}

Source White(size_t channels) {
  return [channels, noise = std::make_shared<Noise<float>>()](size_t rows) {
    return Rows{noise->Next(rows * channels)};
  };
}

tbb::global_control UseCores(size_t cores) {
  return {tbb::global_control::max_allowed_parallelism, cores};
}

double HeapBytes() {
  const auto heap = mallinfo2();
  return static_cast<double>(heap.uordblks + heap.hblkhd);
}

template <typename Work>
double SecondsOf(Work work) {
  const auto start = Clock::now();
  work();
  return SecondsSince(start);
}

// Rates are in millions of values a second, and leave out the making of the rows.
class Run {
 public:
  Run(size_t channels, Source source)
      : channels_(channels),
        source_(std::move(source)),
        heap_(HeapBytes()),
        monitor_(Monitor::Create(ConfigOf(channels)).value()),
        young_rate_(RateOver(kYoungRows, 0)) {}

  double Rate() { return RateOver(kFewestTimedRows, 1); }

  // Makes fifty channels jump, one after another.
  double RateInStorm() {
    constexpr size_t kRows = 190;
    double seconds = 0;
    for (size_t step = 0; step < kRows; ++step) {
      const Rows given = source_(1);
      std::vector<float> row(std::from_range, std::get<std::span<const float>>(given.values));
      for (size_t i = 0; i < std::min<size_t>(step / 3, 50); ++i) {
        const size_t channel = i * (channels_ / 50);
        row[channel] += 8 * static_cast<float>(spreads_.at(channel));
      }
      seconds += SecondsOf([&] { monitor_.Apply(Rows{std::span<const float>(row), given.times}); });
    }
    return static_cast<double>(kRows * channels_) / seconds / 1e6;
  }

  void NoteSpreads() {
    for (size_t i = 0; i < channels_; ++i) spreads_.push_back(monitor_.Expect(i).spread());
  }
  Monitor& monitor() { return monitor_; }
  double young_rate() const { return young_rate_; }
  double kilobytes_a_channel() const {
    return (HeapBytes() - heap_) / 1e3 / static_cast<double>(channels_);
  }

 private:
  double RateOver(uint64_t least_rows, double least_seconds) {
    const uint64_t first = monitor_.rows();
    double seconds = 0;
    while (monitor_.rows() < first + least_rows || seconds < least_seconds) {
      const Rows rows = source_(std::max<size_t>(kBatchValues / channels_, 1));
      seconds += SecondsOf([&] { monitor_.Apply(rows); });
    }
    return static_cast<double>((monitor_.rows() - first) * channels_) / seconds / 1e6;
  }

  size_t channels_;
  Source source_;
  double heap_;
  Monitor monitor_;
  double young_rate_;
  std::vector<double> spreads_;
};

void BySize() {
  const auto one_core = UseCores(1);
  for (const size_t channels : {16, 128, 1024, 10'000, 100'000}) {
    const double white = Run(channels, White(channels)).Rate();
    Run run(channels, Realistic(channels));
    const double rate = run.Rate();
    std::print(
        "{} channels: {:.1f}M values/s, at first {:.1f}M, on noise {:.1f}M; {:.1f} KB a channel",
        channels, rate, run.young_rate(), white, run.kilobytes_a_channel());
    std::print("; snapshot {:.1f} ms\n",
               1e3 * SecondsOf([&] { run.monitor().Save().SerializeAsString(); }));
    std::fflush(stdout);
  }
}

void InStorm() {
  const auto one_core = UseCores(1);
  for (const size_t channels : {1024, 10'000}) {
    Run run(channels, Realistic(channels));
    const double quiet = run.Rate();
    run.NoteSpreads();
    const double storm = run.RateInStorm();
    std::print("{} channels in a storm: {:.1f}M values/s, {:.0f}% of the usual, {} open alarms\n",
               channels, storm, 100 * storm / quiet, run.monitor().Status().open_alarm_ids_size());
  }
}

void ByProcessor() {
  Run wide(20'000, Realistic(20'000));
  std::array<double, 2> rates{};
  for (size_t turn = 0; turn < 4; ++turn) {
    const auto cores = UseCores(turn % 2 + 1);
    rates[turn % 2] += wide.Rate();
  }
  std::print("one stream of 20,000 channels on two cores: {:.2f}x one\n", rates[1] / rates[0]);

  Run one(1024, Realistic(1024));
  Run two(1024, Realistic(1024));
  const double alone = one.Rate();
  std::future<double> beside = std::async(std::launch::async, &Run::Rate, &two);
  const double rate = one.Rate();
  std::print("two streams on two threads: {:.2f}x one\n", (rate + beside.get()) / alone);
  if ((hwy::SupportedTargets() & HWY_AVX3) == 0) return;
  hwy::DisableTargets(HWY_AVX2 - 1);
  std::print("AVX2: {:.0f}% of AVX-512\n", 100 * one.Rate() / alone);
}

void WriteRows(size_t channels, size_t rows) {
  RealisticRows<float> source(channels);
  const auto values = std::get<std::span<const float>>(source.Next(rows).values);
  std::fwrite(values.data(), sizeof(float), values.size(), stdout);
}

}  // namespace
}  // namespace lockstep

int main(int argc, char** argv) try {
  const auto wanted = [&](std::string_view part) { return argc == 1 || argv[1] == part; };
  if (argc == 4 && wanted("rows")) lockstep::WriteRows(std::stoul(argv[2]), std::stoul(argv[3]));
  if (wanted("sizes")) lockstep::BySize();
  if (wanted("storm")) lockstep::InStorm();
  if (wanted("threads")) lockstep::ByProcessor();
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "monitor_bench: %s\n", error.what());
  return 1;
}
