#include "service/streams/silences.h"

#include <algorithm>
#include <format>
#include <string_view>
#include <utility>

#include "service/base/invalid.h"
#include "service/base/quoting.h"
#include "service/base/time.h"
#include "service/monitor/config.h"

namespace lockstep {
namespace {

constexpr size_t kMaxNoteBytes = 1024;
constexpr size_t kMaxSilences = 1000;
constexpr int kMaxNames = 1000;

using Names = std::unordered_set<std::string_view>;

// A mistyped name would silence nothing, and say nothing.
absl::Status CheckNames(const v1::CreateSilenceRequest& request, const v1::StreamConfig& config) {
  if (request.channels_size() + request.groups_size() > kMaxNames) {
    return Invalid("a silence names at most {} channels and groups", kMaxNames);
  }
  Names channels;
  Names groups;
  for (const v1::Channel& channel : config.channels()) {
    channels.insert(channel.name());
    for (const std::string_view group : GroupAndParents(channel.group())) groups.insert(group);
  }
  for (const std::string& name : request.channels()) {
    if (!channels.contains(name)) return Invalid("the stream has no channel {}", Quoted(name));
  }
  for (const std::string& name : request.groups()) {
    if (!groups.contains(name)) return Invalid("the stream has no group {}", Quoted(name));
  }
  return absl::OkStatus();
}

Time EndOf(const v1::Silence& silence) { return ToTime(silence.end_time()).value_or(Time()); }

}  // namespace

absl::Status CheckNote(const std::string& note) {
  if (note.size() <= kMaxNoteBytes) return absl::OkStatus();
  return Invalid("a note has at most {} bytes, not {}", kMaxNoteBytes, note.size());
}

absl::StatusOr<v1::Silence> Silences::Starting(const v1::CreateSilenceRequest& request,
                                               const v1::StreamConfig& config, Time now) const {
  absl::Status status = CheckDuration("a silence's length", request.duration());
  status.Update(CheckNote(request.note()));
  status.Update(CheckNames(request, config));
  if (!status.ok()) return status;
  if (silences_.size() >= kMaxSilences) {
    return absl::ResourceExhaustedError(
        std::format("a stream has at most {} silences in force", kMaxSilences));
  }
  v1::Silence silence;
  silence.set_id(last_id_ + 1);
  *silence.mutable_channels() = request.channels();
  *silence.mutable_groups() = request.groups();
  *silence.mutable_start_time() = ToTimestamp(now);
  *silence.mutable_end_time() = ToTimestamp(now + ToDuration(request.duration()));
  silence.set_note(request.note());
  return silence;
}

absl::StatusOr<v1::Silence> Silences::Ending(uint64_t id, Time now) const {
  const auto found = silences_.find(id);
  if (found == silences_.end())
    return absl::NotFoundError(std::format("no silence {} is in force", id));
  v1::Silence silence = found->second;
  *silence.mutable_end_time() = ToTimestamp(now);
  return silence;
}

std::vector<v1::Silence> Silences::Expired(Time now) const {
  std::vector<v1::Silence> ended;
  if (!next_end_ || *next_end_ > now) return ended;
  for (const auto& [id, silence] : silences_) {
    if (EndOf(silence) <= now) ended.push_back(silence);
  }
  return ended;
}

void Silences::Add(const v1::Silence& silence) {
  silences_[silence.id()] = silence;
  last_id_ = std::max(last_id_, silence.id());
}

void Silences::Resolve(const v1::StreamConfig& config) {
  whole_stream_ = false;
  channels_.clear();
  next_end_.reset();
  Names groups;
  for (const auto& [id, silence] : silences_) {
    whole_stream_ |= silence.channels().empty() && silence.groups().empty();
    channels_.insert(silence.channels().begin(), silence.channels().end());
    groups.insert(silence.groups().begin(), silence.groups().end());
    next_end_ = std::min(next_end_.value_or(Time::max()), EndOf(silence));
  }
  if (groups.empty()) return;
  const auto is_silenced = [&](std::string_view group) { return groups.contains(group); };
  for (const v1::Channel& channel : config.channels()) {
    if (std::ranges::any_of(GroupAndParents(channel.group()), is_silenced))
      channels_.insert(channel.name());
  }
}

bool Silences::Cover(const v1::Alarm& alarm) const {
  const auto is_silenced = [&](const v1::NamedChannel& channel) {
    return channels_.contains(channel.name());
  };
  return whole_stream_ ||
         (!alarm.channels().empty() && std::ranges::all_of(alarm.channels(), is_silenced));
}

v1::ListSilencesResponse Silences::List() const {
  v1::ListSilencesResponse list;
  for (const auto& [id, silence] : silences_) *list.add_silences() = silence;
  return list;
}

}  // namespace lockstep
