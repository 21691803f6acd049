#include "tests/support/streams.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <numeric>

namespace lockstep {

TestStream::TestStream(size_t rows, size_t channels, uint32_t seed)
    : channels_(channels), values_(rows * channels), random_(seed) {
  for (double& value : values_) value = Normal();
  for (size_t i = 0; i < channels; ++i) config.add_channels()->set_name(std::to_string(i));
  // So rare that any alarm in a short test is the planted event's.
  config.mutable_settings()->mutable_false_alarm_every()->set_rows(1'000'000);
}

void TestStream::Change(Span rows, Span channels,
                        const std::function<double(double, size_t, size_t)>& change) {
  for (size_t row = rows.begin; row < rows.end; ++row) {
    for (size_t i = channels.begin; i < channels.end; ++i) at(row, i) = change(at(row, i), row, i);
  }
}

void TestStream::Shift(Span rows, Span channels, double by) {
  Change(rows, channels, [by](double value, size_t, size_t) { return value + by; });
}

void TestStream::Fill(Span rows, Span channels, double value) {
  Change(rows, channels, [value](double, size_t, size_t) { return value; });
}

void TestStream::Tie(Span rows, const std::vector<size_t>& channels, double correlation,
                     size_t opposite) {
  for (size_t row = rows.begin; row < rows.end; ++row) {
    const double common = std::sqrt(correlation) * Normal();
    for (const size_t i : channels) {
      at(row, i) = std::sqrt(1 - correlation) * at(row, i) + (i < opposite ? common : -common);
    }
  }
}

void TestStream::Tie(Span rows, Span channels, double correlation) {
  std::vector<size_t> list(channels.end - channels.begin);
  std::iota(list.begin(), list.end(), channels.begin);
  Tie(rows, list, correlation);
}

void TestStream::Filter(double phi) {
  for (size_t i = channels_; i < values_.size(); ++i) values_[i] += phi * values_[i - channels_];
}

void TestStream::SetTimes(int64_t step, int64_t start) {
  times.resize(rows());
  for (int64_t row = 0; row < std::ssize(times); ++row)
    times[row] = (start + row * step) * 1'000'000'000;
}

Rows TestStream::Slice(Span rows) const {
  const size_t count = rows.end - rows.begin;
  return {std::span(values_).subspan(rows.begin * channels_, count * channels_),
          times.empty() ? std::span(times) : std::span(times).subspan(rows.begin, count)};
}

std::vector<v1::Alarm> TestStream::Scan() const {
  return LatestAlarms(Monitor::Create(config).value().Apply(Slice({0, rows()})));
}

std::vector<v1::Alarm> LatestAlarms(const std::vector<v1::AlarmEvent>& events) {
  std::vector<v1::Alarm> alarms;
  for (const v1::AlarmEvent& event : events) {
    alarms.resize(std::max<size_t>(alarms.size(), event.alarm().id()));
    alarms[event.alarm().id() - 1] = event.alarm();
  }
  std::erase_if(alarms, [](const v1::Alarm& alarm) { return alarm.id() == 0; });
  return alarms;
}

std::string Summary(const std::vector<v1::Alarm>& alarms) {
  std::string text;
  for (const v1::Alarm& alarm : alarms) {
    text += std::format("{} since {}, open {} to {}, {} channels from {}, {}\n",
                        v1::Pattern_Name(alarm.pattern()), alarm.onset_row(), alarm.opened_row(),
                        alarm.closed_row(), alarm.channels_size(), alarm.channels(0).name(),
                        alarm.evidence(0).ShortDebugString());
  }
  return text;
}

std::set<std::string> Names(const v1::Alarm& alarm) {
  std::set<std::string> names;
  for (const v1::NamedChannel& channel : alarm.channels()) names.insert(channel.name());
  return names;
}

std::set<std::string> Numbered(Span channels) {
  std::set<std::string> names;
  for (size_t i = channels.begin; i < channels.end; ++i) names.insert(std::to_string(i));
  return names;
}

double NamingScore(const v1::Alarm& alarm, const std::set<std::string>& truth) {
  const std::set<std::string> named = Names(alarm);
  const auto shared =
      std::ranges::count_if(named, [&](const std::string& name) { return truth.contains(name); });
  return 2 * static_cast<double>(shared) / static_cast<double>(named.size() + truth.size());
}

size_t OpenedIn(const std::vector<v1::Alarm>& alarms, Span rows) {
  return std::ranges::count_if(alarms, [&](const v1::Alarm& alarm) {
    return alarm.opened_row() >= rows.begin && alarm.opened_row() < rows.end;
  });
}

TestStream Promising(uint64_t every, size_t rows, size_t channels, uint32_t seed) {
  TestStream stream(rows, channels, seed);
  stream.config.mutable_settings()->mutable_false_alarm_every()->set_rows(every);
  return stream;
}

}  // namespace lockstep
