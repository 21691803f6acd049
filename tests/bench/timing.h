// What the benchmarks share: noise to feed, and clocks.
#pragma once

#include <algorithm>
#include <chrono>
#include <random>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "service/monitor/entry.h"
#include "tests/support/realistic.h"

namespace lockstep {

using Clock = std::chrono::steady_clock;

inline double SecondsSince(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

// Calls `step` for that long and then `finish`, and returns the steps per second.
template <typename Step, typename Finish = void (*)()>
double StepsPerSecond(double seconds, Step step, Finish finish = [] {}) {
  const auto start = Clock::now();
  double steps = 0;
  for (; SecondsSince(start) < seconds; ++steps) step();
  finish();
  return steps / SecondsSince(start);
}

inline double Quantile(std::vector<double> values, double share) {
  std::ranges::sort(values);
  return values[static_cast<size_t>(share * static_cast<double>(values.size() - 1))];
}

inline v1::StreamConfig ConfigOf(size_t channels) {
  v1::StreamConfig config;
  for (size_t i = 0; i < channels; ++i) config.add_channels()->set_name(std::to_string(i));
  return config;
}

// Endless N(0,1) rows. They start anywhere in a pool of values, so that they show no cycle.
template <typename Value>
class Noise {
 public:
  Noise() : pool_(kPoolValues) {
    std::normal_distribution<Value> normal;
    std::ranges::generate(pool_, [&] { return normal(random_); });
  }

  // In place of noise, realistic rows of so many channels.
  explicit Noise(size_t channels) : stride_(channels) {
    RealisticRows<Value> rows(channels);
    pool_.assign_range(std::get<std::span<const Value>>(rows.Next(kPoolValues / channels).values));
  }

  std::span<const Value> Next(size_t values) {
    if (next_ + values > pool_.size()) next_ = random_() % (pool_.size() / 8) / stride_ * stride_;
    return std::span(pool_).subspan(std::exchange(next_, next_ + values), values);
  }

 private:
  static constexpr size_t kPoolValues = size_t{1} << 24;

  size_t stride_ = 1;
  std::mt19937 random_{1};
  std::vector<Value> pool_;
  size_t next_ = 0;
};

}  // namespace lockstep
