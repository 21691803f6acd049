#include "service/store/jetstream/stream_log.h"

#include <map>
#include <thread>
#include <utility>

namespace lockstep::jetstream {
namespace {

// A JetStream stream's new leader may answer before it has caught up, and an owner may trim what is
// being read.
constexpr int kMostReads = 15;
constexpr std::chrono::milliseconds kCatchUp{200};

absl::Status Unreadable() { return absl::DataLossError("a commit cannot be read"); }

// The events and the alarm rows that some commits leave.
struct History {
  std::map<uint64_t, std::string> events;
  std::map<uint64_t, std::string> alarm_rows;

  void Add(const v1::SavedCommit& commit) {
    for (const v1::SavedCommit::Record& record : commit.records())
      (record.kind() == Record::kEvent ? events : alarm_rows)[record.number()] = record.data();
    for (const uint64_t revision : commit.dropped_events()) events.erase(revision);
    while (!alarm_rows.empty() &&
           alarm_rows.begin()->first + kKeptAlarmRows <= alarm_rows.rbegin()->first)
      alarm_rows.erase(alarm_rows.begin());
  }

  v1::SavedCommit AsCommit() const {
    v1::SavedCommit commit;
    for (const auto& [kind, records] :
         {std::pair(Record::kEvent, &events), {Record::kAlarmRows, &alarm_rows}}) {
      for (const auto& [number, bytes] : *records) AddRecord(commit, {kind, number, bytes});
    }
    return commit;
  }
};

absl::StatusOr<History> ReadHistory(Chain& chain, const v1::SavedCommit& unarchived) {
  const absl::StatusOr<std::vector<std::string>> commits = chain.Read();
  if (!commits.ok()) return commits.status();
  History history;
  for (const std::string& bytes : *commits) {
    v1::SavedCommit commit;
    if (!commit.ParseFromString(bytes)) return Unreadable();
    history.Add(commit);
  }
  history.Add(unarchived);
  return history;
}

template <typename Read>
auto ReadPatiently(Read read) {
  for (int tries = 1;; ++tries) {
    auto result = read();
    if (!absl::IsDataLoss(result.status()) || tries == kMostReads) return result;
    std::this_thread::sleep_for(kCatchUp);
  }
}

}  // namespace

void AddRecord(v1::SavedCommit& commit, Record record) {
  v1::SavedCommit::Record& added = *commit.add_records();
  added.set_kind(record.kind);
  added.set_number(record.number);
  added.set_data(std::move(record.bytes));
}

StreamLog::StreamLog(Broker& broker, const Topology& topology, size_t partition, uint64_t id)
    : id_(id), log_(broker, topology.Log(partition, id)), history_(broker, Topology::History(id)) {}

absl::StatusOr<StoredStream> StreamLog::Read(WithAlarmRows with_alarm_rows) {
  return log_.ReadLatest([&] { return ReadFromHead(with_alarm_rows); });
}

absl::StatusOr<StoredStream> StreamLog::Claim() {
  absl::StatusOr<StoredStream> stored = ReadPatiently([&]() -> absl::StatusOr<StoredStream> {
    if (absl::Status status = log_.Claim(); !status.ok()) return status;
    return ReadFromHead(WithAlarmRows::kNo);
  });
  if (!stored.ok()) return stored;
  log_.FindObsolete();
  history_.FindObsolete();
  return stored;
}

absl::StatusOr<StoredStream> StreamLog::ReadFromHead(WithAlarmRows with_alarm_rows) {
  absl::StatusOr<std::vector<std::string>> commits = log_.Read();
  if (!commits.ok()) return commits.status();
  StoredStream stored;
  unarchived_.Clear();
  history_.SetHead(0);
  for (std::string& bytes : *commits) {
    v1::SavedCommit commit;
    if (!commit.ParseFromString(std::exchange(bytes, {}))) return Unreadable();
    if (!commit.snapshot().empty()) {
      stored.snapshot = std::move(*commit.mutable_snapshot());
      history_.SetHead(commit.history());
    }
    KeepForHistory(commit);
    for (v1::SavedCommit::Record& record : *commit.mutable_records()) {
      if (record.kind() == Record::kLogEntry)
        stored.log.push_back(std::move(*record.mutable_data()));
    }
  }
  absl::StatusOr<History> history = ReadHistory(history_, unarchived_);
  if (!history.ok()) return history.status();
  for (auto& [revision, event] : history->events) stored.events.push_back(std::move(event));
  if (with_alarm_rows == WithAlarmRows::kNo) return stored;
  for (auto& [alarm_id, rows] : history->alarm_rows)
    stored.alarm_rows.push_back({Record::kAlarmRows, alarm_id, std::move(rows)});
  return stored;
}

absl::Status StreamLog::Commit(v1::SavedCommit commit) {
  const bool is_base = !commit.snapshot().empty();
  if (is_base) {
    if (absl::Status status = MoveToHistory(); !status.ok()) return status;
    commit.set_history(history_.head());
  }
  absl::Status status =
      log_.Append(commit.SerializeAsString(), is_base ? Chain::kBase : Chain::kChange);
  if (status.ok()) KeepForHistory(commit);
  return status;
}

std::vector<Chain::Cleanup> StreamLog::TakeCleanups() {
  const std::lock_guard lock(mutex_);
  std::vector<Chain::Cleanup> cleanups;
  for (Chain* chain : {&log_, &history_}) {
    if (Chain::Cleanup cleanup = chain->TakeCleanup()) cleanups.push_back(std::move(cleanup));
  }
  return cleanups;
}

void StreamLog::KeepForHistory(v1::SavedCommit& commit) {
  const std::lock_guard lock(mutex_);
  for (v1::SavedCommit::Record& record : *commit.mutable_records()) {
    if (record.kind() != Record::kLogEntry) unarchived_.add_records()->Swap(&record);
  }
  unarchived_.mutable_dropped_events()->MergeFrom(commit.dropped_events());
}

absl::Status StreamLog::MoveToHistory() {
  if (unarchived_.ByteSizeLong() == 0) return absl::OkStatus();
  Chain history = history_;
  absl::Status status;
  if (history.wants_base()) {
    const absl::StatusOr<History> whole =
        ReadPatiently([&] { return ReadHistory(history, unarchived_); });
    status = whole.ok()
                 ? history.AppendUnfenced(whole->AsCommit().SerializeAsString(), Chain::kBase)
                 : whole.status();
  } else {
    status = history.AppendUnfenced(unarchived_.SerializeAsString(), Chain::kChange);
  }
  if (!status.ok()) return status;
  const std::lock_guard lock(mutex_);
  history_ = history;
  unarchived_ = {};
  return status;
}

absl::StatusOr<std::optional<std::string>> StreamLog::FindAlarmRows(uint64_t alarm_id) const {
  absl::StatusOr<History> history = ReadPatiently([&] {
    std::unique_lock lock(mutex_);
    Chain chain = history_;
    const v1::SavedCommit unarchived = unarchived_;
    lock.unlock();
    return ReadHistory(chain, unarchived);
  });
  if (!history.ok()) return history.status();
  const auto found = history->alarm_rows.find(alarm_id);
  if (found == history->alarm_rows.end()) return std::nullopt;
  return std::move(found->second);
}

absl::Status StreamLog::Remove() {
  const absl::Status status = log_.Remove();
  return status.ok() ? history_.Remove() : status;
}

}  // namespace lockstep::jetstream
