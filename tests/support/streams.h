// Generated streams with planted events, and what a Monitor makes of them.
#pragma once

#include <cstdint>
#include <functional>
#include <random>
#include <set>
#include <string>
#include <vector>

#include "service/monitor/monitor.h"

namespace lockstep {

// Rows or channels [begin, end).
struct Span {
  size_t begin;
  size_t end;
};

// Rows of independent N(0,1) values, to be changed at will. Channels are named "0", "1", ...
class TestStream {
 public:
  TestStream(size_t rows, size_t channels, uint32_t seed = 1);

  size_t rows() const { return values_.size() / channels_; }
  double& at(size_t row, size_t channel) { return values_[row * channels_ + channel]; }
  double Normal() { return normal_(random_); }
  double Uniform() { return std::uniform_real_distribution()(random_); }

  // Replaces each value in a block by change(value, row, channel).
  void Change(Span rows, Span channels,
              const std::function<double(double, size_t, size_t)>& change);
  void Shift(Span rows, Span channels, double by);
  void Fill(Span rows, Span channels, double value);
  // Gives the channels this correlation, leaving their variance as it is. Those from `opposite` on
  // move the other way.
  void Tie(Span rows, const std::vector<size_t>& channels, double correlation,
           size_t opposite = SIZE_MAX);
  void Tie(Span rows, Span channels, double correlation);
  // Makes every channel an AR(1) process, or with 1 a random walk.
  void Filter(double phi);
  // Gives row r the time start + r × step, in seconds since 1970.
  void SetTimes(int64_t step, int64_t start = 1'700'000'000);

  Rows Slice(Span rows) const;
  // Feeds a new Monitor every row, and returns each alarm's last state.
  std::vector<v1::Alarm> Scan() const;

  v1::StreamConfig config;
  std::vector<int64_t> times;

 private:
  size_t channels_;
  std::vector<double> values_;
  std::mt19937 random_;
  std::normal_distribution<double> normal_;
};

// One with a false alarm allowed in so many rows.
TestStream Promising(uint64_t every, size_t rows, size_t channels, uint32_t seed = 1);
size_t OpenedIn(const std::vector<v1::Alarm>& alarms, Span rows);

// Each alarm's last state, in order of id.
std::vector<v1::Alarm> LatestAlarms(const std::vector<v1::AlarmEvent>& events);

// A line per alarm, for a failed test to show.
std::string Summary(const std::vector<v1::Alarm>& alarms);

std::set<std::string> Names(const v1::Alarm& alarm);
std::set<std::string> Numbered(Span channels);

// The F1 score of the alarm's channels against the true ones.
double NamingScore(const v1::Alarm& alarm, const std::set<std::string>& truth);

}  // namespace lockstep
