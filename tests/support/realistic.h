// Rows like those that users send, a minute apart.
#pragma once

#include <array>
#include <cmath>
#include <numbers>
#include <random>
#include <vector>

#include "service/base/rows.h"
#include "service/base/time.h"

namespace lockstep {

// Every channel has a level, a unit, memory and a share in one of three factors, whose volatility
// changes. Of each eight, three follow the day, two have heavy tails, one is rounded to few values,
// and one loses values now and then. Every 1,500 rows a few channels shift for 100.
template <typename Value>
class RealisticRows {
 public:
  explicit RealisticRows(size_t channels) : channels_(channels), noise_(size_t{1} << 22) {
    for (float& value : noise_) value = normal_(random_);
    std::uniform_real_distribution<float> uniform;
    for (Channel& one : channels_) {
      one = {.level = 1000 * uniform(random_),
             .unit = std::exp(4 * uniform(random_) - 2),
             .memory = 0.9F * uniform(random_),
             .loading = 0.8F * uniform(random_)};
    }
  }

  // Valid until the next call.
  Rows Next(size_t rows) {
    values_.clear();
    times_.clear();
    for (size_t row = 0; row < rows; ++row) AddRow();
    return {std::span<const Value>(values_), times_};
  }

 private:
  struct Channel {
    float level;
    float unit;
    float memory;
    float loading;
    float state = 0;
  };

  void AddRow() {
    constexpr Time kStart = std::chrono::sys_days(2020y / 1 / 6);
    times_.push_back(ToNanos(kStart + std::chrono::minutes(++rows_)));
    volatility_ = 0.98F * volatility_ + 0.06F * normal_(random_);
    std::array<float, 3> factors{};
    for (float& factor : factors) factor = std::exp(volatility_) * normal_(random_);
    const auto day =
        static_cast<float>(std::sin(2 * std::numbers::pi * static_cast<double>(rows_) / 1440));
    if (rows_ % 1500 == 0) shifted_ = random_() % channels_.size();
    const bool in_event = rows_ > 1500 && rows_ % 1500 < 100;
    const float* noise = &noise_[random_() % (noise_.size() - channels_.size())];
    const float* other = &noise_[random_() % (noise_.size() - channels_.size())];
    for (size_t i = 0; i < channels_.size(); ++i) {
      Channel& one = channels_[i];
      const size_t kind = i % 8;
      const float size = kind == 3 || kind == 4 ? 0.5F + other[i] * other[i] / 2 : 1;
      one.state = one.memory * one.state + one.loading * factors[i % 3] + size * noise[i];
      float value =
          one.state + (kind < 3 ? 8 * day : 0) + (in_event && i - shifted_ < 4 ? 20.F : 0);
      if (kind == 5) value = std::round(value / 2);
      values_.push_back(kind == 6 && other[i] > 2.5F ? NAN : one.level + one.unit * value);
    }
  }

  std::mt19937 random_{1};
  std::normal_distribution<float> normal_;
  std::vector<Channel> channels_;
  std::vector<float> noise_;
  int64_t rows_ = 0;
  float volatility_ = 0;
  size_t shifted_ = 0;
  std::vector<Value> values_;
  std::vector<int64_t> times_;
};

}  // namespace lockstep
