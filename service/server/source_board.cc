#include "service/server/source_board.h"

#include <google/protobuf/util/time_util.h>
#include <spdlog/spdlog.h>

#include <algorithm>

#include "service/base/quoting.h"
#include "service/base/wording.h"

namespace lockstep {
namespace {

// A sensor that sends nonsense must not fill the log.
constexpr Duration kLogErrorsEvery = 1min;
constexpr size_t kMostErrorBytes = 1024;

}  // namespace

void SourceBoard::Entry::NoteError(std::string_view message) {
  const Time now = Now();
  status.set_last_error(Shortened(AsUtf8(message), kMostErrorBytes));
  *status.mutable_last_error_time() = ToTimestamp(now);
  status.set_errors(status.errors() + 1);
  if (now < next_log) return;
  next_log = now + kLogErrorsEvery;
  spdlog::warn("source {}: {}", Quoted(status.name()), Printable(status.last_error()));
}

v1::SourceStatus SourceBoard::Entry::Status() const {
  v1::SourceStatus shown = status;
  if (newest) {
    const auto lag = std::chrono::floor<std::chrono::milliseconds>(Elapsed(*newest, Now()));
    *shown.mutable_lag() = google::protobuf::util::TimeUtil::MillisecondsToDuration(lag.count());
  }
  return shown;
}

void SourceBoard::Add(const std::string& name, std::string_view kind) {
  const std::lock_guard lock(mutex_);
  const auto [entry, is_new] = entries_.try_emplace(name);
  if (!is_new) return;
  v1::SourceStatus& status = entry->second.status;
  status.set_name(name);
  status.set_kind(std::string(kind));
  status.set_state(v1::SourceStatus::STATE_STARTING);
}

void SourceBoard::Remove(const std::string& name) {
  const std::lock_guard lock(mutex_);
  entries_.erase(name);
}

void SourceBoard::Report(const std::string& name, const absl::Status& status) {
  const std::lock_guard lock(mutex_);
  const auto found = entries_.find(name);
  if (found == entries_.end()) return;
  Entry& entry = found->second;
  const auto state =
      status.ok() ? v1::SourceStatus::STATE_RUNNING : v1::SourceStatus::STATE_FAILING;
  if (state != entry.status.state()) {
    entry.next_log = {};
    if (status.ok()) spdlog::info("source {}: running", Quoted(name));
  }
  entry.status.set_state(state);
  if (!status.ok()) entry.NoteError(std::string(status.message()));
}

void SourceBoard::LeftOut(const std::string& name, const std::string& what) {
  const std::lock_guard lock(mutex_);
  if (const auto found = entries_.find(name); found != entries_.end())
    found->second.NoteError(what);
}

void SourceBoard::Stored(const std::string& name, Time newest) {
  // One fast clock must not hide the lag of all that follows.
  newest = std::min(newest, Now());
  const std::lock_guard lock(mutex_);
  if (const auto found = entries_.find(name); found != entries_.end())
    found->second.newest = std::max(newest, found->second.newest.value_or(newest));
}

std::optional<v1::SourceStatus> SourceBoard::Find(const std::string& name) const {
  const std::lock_guard lock(mutex_);
  const auto found = entries_.find(name);
  if (found == entries_.end()) return std::nullopt;
  return found->second.Status();
}

std::vector<v1::SourceStatus> SourceBoard::List(const NameFilter& names) const {
  const std::lock_guard lock(mutex_);
  std::vector<v1::SourceStatus> listed;
  for (const auto& [name, entry] : entries_) {
    if (names.Matches(name)) listed.push_back(entry.Status());
  }
  return listed;
}

}  // namespace lockstep
