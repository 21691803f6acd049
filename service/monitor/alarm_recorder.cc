#include "service/monitor/alarm_recorder.h"

#include <algorithm>
#include <ranges>

#include "service/base/invalid.h"
#include "service/base/quoting.h"

namespace lockstep {
namespace {

constexpr uint64_t kRowsBefore = 128;
constexpr uint64_t kLeastRowsAfter = 64;
// As far back as a baseline knows its transformed values.
constexpr uint64_t kLatestRows = 192;

// The places of those that the config has, in the order of the names.
std::vector<size_t> ColumnsOf(const std::vector<std::string_view>& names,
                              const v1::StreamConfig& config) {
  ColumnIndex found;
  for (const std::string_view name : names) found[name] = SIZE_MAX;
  for (int i = 0; i < config.channels_size(); ++i) {
    if (const auto one = found.find(config.channels(i).name()); one != found.end()) one->second = i;
  }
  std::vector<size_t> columns(names.size());
  std::ranges::transform(names, columns.begin(),
                         [&](std::string_view name) { return found[name]; });
  std::erase(columns, SIZE_MAX);
  return columns;
}

}  // namespace

std::vector<v1::AlarmEvent> AlarmRecorder::Apply(const Rows& rows, Monitor& monitor) {
  const uint64_t first_row = monitor.rows();
  std::vector<v1::AlarmEvent> events =
      monitor.Apply(rows, [&](std::span<const v1::AlarmEvent> fresh) {
        if (fresh.empty() && unfinished_.empty()) return;
        latest_.KeepUpTo(monitor.rows(), rows, first_row);
        FollowRow(fresh, monitor);
      });
  latest_.KeepUpTo(monitor.rows(), rows, first_row);
  return events;
}

void AlarmRecorder::FollowRow(std::span<const v1::AlarmEvent> events, const Monitor& monitor) {
  for (Open& open : unfinished_) {
    if (latest_.rows() <= open.end_row)
      open.recording.AddRow({monitor, latest_}, monitor.rarities().back());
  }
  for (const v1::AlarmEvent& event : events) Follow(event.alarm(), monitor);
  std::erase_if(unfinished_, [&](const Open& open) {
    if (open.end_row <= latest_.rows()) finished_.push_back(open.Cut());
    return open.end_row <= latest_.rows();
  });
}

bool AlarmRecorder::Follow(const v1::Alarm& alarm, const Monitor& monitor) {
  const uint64_t opened = alarm.opened_row();
  const uint64_t least_end = opened + 1 + kLeastRowsAfter;
  auto open = std::ranges::find(unfinished_, alarm.id(), &Open::id);
  if (open == unfinished_.end()) {
    if (least_end <= latest_.rows()) return false;
    open =
        unfinished_.insert(open, {.id = alarm.id(),
                                  .opened_row = opened,
                                  .recording = {opened - std::min(opened, kRowsBefore), latest_}});
  }
  if (alarm.has_closed_row()) open->end_row = std::max(least_end, alarm.closed_row() + 1);
  const std::vector<std::string_view> names(
      std::from_range, alarm.channels() | std::views::take(Recording::kMostChannels) |
                           std::views::transform(&v1::NamedChannel::name));
  open->recording.Choose(ColumnsOf(names, monitor.config()), {monitor, latest_});
  return true;
}

void AlarmRecorder::KeepOnly(std::function_ref<bool(uint64_t, uint64_t)> keep) {
  std::erase_if(unfinished_, [&](const Open& open) { return !keep(open.id, open.opened_row); });
}

void AlarmRecorder::Reconfigure(const v1::StreamConfig& old, const v1::StreamConfig& next) {
  latest_.Reconfigure(old, next);
  const ColumnIndex columns = ColumnsByName(next);
  for (Open& open : unfinished_) open.recording.Reconfigure(columns);
}

v1::AlarmRows AlarmRecorder::Open::Cut() const {
  v1::AlarmRows rows = recording.Cut();
  rows.set_alarm_id(id);
  return rows;
}

std::optional<v1::AlarmRows> AlarmRecorder::Unfinished(uint64_t id) const {
  const auto open = std::ranges::find(unfinished_, id, &Open::id);
  return open == unfinished_.end() ? std::nullopt : std::optional(open->Cut());
}

absl::StatusOr<v1::AlarmRows> AlarmRecorder::Latest(std::span<const std::string> channels,
                                                    const Monitor& monitor) const {
  if (channels.size() > Recording::kMostChannels)
    return Invalid("ask for at most {} channels", Recording::kMostChannels);
  const std::vector<size_t> columns = ColumnsOf({std::from_range, channels}, monitor.config());
  for (size_t i = 0; i < channels.size(); ++i) {
    if (i == columns.size() ||
        monitor.config().channels(static_cast<int>(columns[i])).name() != channels[i])
      return Invalid("the stream has no channel {}", Quoted(channels[i]));
  }
  Recording recording(latest_.rows() - std::min(latest_.rows(), kLatestRows), latest_);
  recording.Choose(columns, {monitor, latest_});
  return recording.Cut();
}

void AlarmRecorder::Open::Persist(Archive& archive) {
  archive.Version("unfinished recording", 1);
  archive("id", id)("opened_row", opened_row)("end_row", end_row)("recording", recording);
}

void AlarmRecorder::Persist(Archive& archive, const v1::StreamConfig& config) {
  archive("latest_rows", latest_);
  if (archive.Has("recordings")) archive.Resized("recordings", unfinished_);
  if (!archive.restoring() || unfinished_.empty()) return;
  const ColumnIndex columns = ColumnsByName(config);
  for (Open& open : unfinished_) open.recording.Reconfigure(columns);
}

}  // namespace lockstep
