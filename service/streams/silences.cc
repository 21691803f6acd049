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
  for (auto next = ends_.begin(); next != ends_.end() && next->first <= now; ++next)
    ended.push_back(silences_.at(next->second));
  return ended;
}

std::optional<Time> Silences::next_end() const {
  return ends_.empty() ? std::nullopt : std::optional(ends_.begin()->first);
}

void Silences::Add(const v1::Silence& silence) {
  if (!silences_.emplace(silence.id(), silence).second) return;
  ends_.emplace(EndOf(silence), silence.id());
  names_.Count(silence, 1);
  last_id_ = std::max(last_id_, silence.id());
}

void Silences::Remove(uint64_t id) {
  const auto removed = silences_.extract(id);
  if (!removed) return;
  ends_.erase({EndOf(removed.mapped()), id});
  names_.Count(removed.mapped(), -1);
}

void Silences::Resolve(const v1::StreamConfig& config) {
  in_groups_.clear();
  for (const v1::Channel& channel : config.channels()) {
    if (names_.HasGroup(channel.group())) in_groups_.insert(channel.name());
  }
}

bool Silences::Cover(const v1::Alarm& alarm) const {
  const auto is_silenced = [&](const v1::NamedChannel& channel) {
    return names_.HasChannel(channel.name()) || in_groups_.contains(channel.name());
  };
  return CoverStream() ||
         (!alarm.channels().empty() && std::ranges::all_of(alarm.channels(), is_silenced));
}

v1::ListSilencesResponse Silences::List() const {
  v1::ListSilencesResponse list;
  for (const auto& [id, silence] : silences_) *list.add_silences() = silence;
  return list;
}

}  // namespace lockstep
