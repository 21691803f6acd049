#include "service/monitor/alarm_recorder.h"

#include <algorithm>
#include <string_view>
#include <unordered_map>
#include <utility>

namespace lockstep {
namespace {

std::unordered_map<std::string_view, size_t> ColumnsByName(const v1::StreamConfig& config) {
  std::unordered_map<std::string_view, size_t> columns;
  for (int i = 0; i < config.channels_size(); ++i) columns[config.channels(i).name()] = i;
  return columns;
}

}  // namespace

AlarmRecorder::AlarmRecorder(size_t channels)
    : channels_(channels), values_(kRows * channels, kMissing), times_(kRows) {}

std::vector<v1::AlarmRows> AlarmRecorder::Add(const Rows& rows,
                                              std::span<const v1::AlarmEvent> events,
                                              const v1::StreamConfig& config) {
  const uint64_t first_row = rows_;
  has_times_ = !rows.times.empty();
  std::vector<v1::AlarmRows> finished;
  const auto finish_before = [&](uint64_t row) {
    while (!unfinished_.empty() && unfinished_.begin()->second.end_row() <= row) {
      KeepUpTo(unfinished_.begin()->second.end_row(), rows, first_row);
      finished.push_back(Cut(unfinished_.begin()->first, config));
      unfinished_.erase(unfinished_.begin());
    }
  };
  for (const v1::AlarmEvent& event : events) {
    finish_before(event.row());
    if (event.row() <= event.alarm().opened_row() + kRowsAfter) Expect(event.alarm());
  }
  const uint64_t end_row = first_row + CountRows(rows, channels_);
  finish_before(end_row);
  KeepUpTo(end_row, rows, first_row);
  return finished;
}

bool AlarmRecorder::Expect(const v1::Alarm& alarm) {
  Recording recording{alarm.opened_row()};
  if (recording.end_row() <= rows_) return false;
  for (int i = 0; i < std::min(alarm.channels_size(), kMostChannels); ++i) {
    recording.channels.push_back(alarm.channels(i).name());
  }
  unfinished_[alarm.id()] = std::move(recording);
  return true;
}

void AlarmRecorder::KeepUpTo(uint64_t end_row, const Rows& rows, uint64_t first_row) {
  for (rows_ = std::max(rows_, end_row - std::min(end_row, kRows)); rows_ < end_row; ++rows_) {
    std::visit(
        [&](auto values) {
          std::ranges::copy(values.subspan((rows_ - first_row) * channels_, channels_),
                            &values_[rows_ % kRows * channels_]);
        },
        rows.values);
    if (has_times_) times_[rows_ % kRows] = rows.times[rows_ - first_row];
  }
}

v1::AlarmRows AlarmRecorder::Cut(uint64_t id, const v1::StreamConfig& config) const {
  const Recording& recording = unfinished_.at(id);
  v1::AlarmRows cut;
  cut.set_alarm_id(id);
  cut.set_first_row(recording.opened_row - std::min(recording.opened_row, kRowsBefore));
  for (uint64_t row = cut.first_row(); has_times_ && row < rows_; ++row) {
    cut.add_times(times_[row % kRows]);
  }
  const auto columns = ColumnsByName(config);
  for (const std::string& name : recording.channels) {
    const auto column = columns.find(name);
    if (column == columns.end()) continue;
    v1::ChannelValues& channel = *cut.add_channels();
    channel.set_name(name);
    for (uint64_t row = cut.first_row(); row < rows_; ++row) {
      channel.add_values(values_[row % kRows * channels_ + column->second]);
    }
  }
  return cut;
}

std::optional<v1::AlarmRows> AlarmRecorder::Unfinished(uint64_t id,
                                                       const v1::StreamConfig& config) const {
  if (!unfinished_.contains(id)) return std::nullopt;
  return Cut(id, config);
}

std::span<const double> AlarmRecorder::RowAt(Time time) const {
  const auto kept = std::span(times_).first(std::min(rows_, kRows));
  const auto found = std::ranges::find(kept, ToNanos(time));
  if (found == kept.end()) return {};
  return std::span(values_).subspan((found - kept.begin()) * channels_, channels_);
}

bool AlarmRecorder::MayHaveForgotten(Time time) const {
  return rows_ > kRows && ToNanos(time) < times_[rows_ % kRows];
}

void AlarmRecorder::Reconfigure(const v1::StreamConfig& old, const v1::StreamConfig& next) {
  const size_t old_channels = std::exchange(channels_, next.channels_size());
  const auto old_values = std::exchange(values_, std::vector<double>(kRows * channels_, kMissing));
  const auto columns = ColumnsByName(old);
  for (int column = 0; column < next.channels_size(); ++column) {
    const auto source = columns.find(next.channels(column).name());
    if (source == columns.end()) continue;
    for (size_t row = 0; row < kRows; ++row) {
      values_[row * channels_ + column] = old_values[row * old_channels + source->second];
    }
  }
}

void AlarmRecorder::Persist(Archive& archive) {
  archive.Version("latest rows", 1);
  archive("rows", rows_)("has_times", has_times_)("values", values_)("times", times_);
}

}  // namespace lockstep
