// Keeps every stream in a data directory.
#pragma once

#include <absl/status/statusor.h>

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "service/store/directory.h"
#include "service/store/disk/database.h"
#include "service/store/disk/write_queue.h"
#include "service/store/store.h"

namespace lockstep {

struct DiskOptions {
  std::filesystem::path directory;
  // Unless this is 0, the directory also has a reserve.
  uint64_t min_free_bytes = 0;
  // The name of SQLite's file layer, for tests to replace.
  std::string vfs;
};

// A thread of its own does the writes, with one sync for all that are waiting. On a full disk they
// wait until there is room. After any other error nothing more is written, because the disk may
// have dropped what it was given.
class DiskStore final : public Store {
 public:
  static absl::StatusOr<std::unique_ptr<DiskStore>> Open(DiskOptions options);
  ~DiskStore() override;

  bool is_shared() const override { return false; }
  StoreTraits traits() const override {
    return {.entry_overhead = 256, .shortest_rest = std::chrono::milliseconds(250)};
  }
  absl::Status CheckOwned(const std::string& /*stream*/) const override { return absl::OkStatus(); }

  absl::StatusOr<std::vector<std::string>> StreamNames() const override;
  absl::StatusOr<StoredStream> Load(const std::string& stream,
                                    WithAlarmRows with_alarm_rows) const override;
  absl::StatusOr<std::optional<std::string>> FindAlarmRows(const std::string& stream,
                                                           uint64_t alarm_id) const override;
  // As of one moment.
  absl::StatusOr<StoreCopy> Backup() const override;

  absl::Status CheckWritable() const override;
  void Append(const std::string& stream, std::vector<Record> records) override;
  void Snapshot(const std::string& stream, std::string snapshot, std::vector<Record> records,
                std::vector<uint64_t> dropped_events) override;
  void Delete(const std::string& stream) override;
  void WhenDurable(const std::string& stream, Waiter done) override;
  size_t snapshot_bytes() const override;

 private:
  DiskStore(DiskOptions options, Directory directory, std::unique_ptr<Database> database);

  absl::Status Read(const std::function<void(Database&)>& read) const;
  void Add(const std::string& stream, WriteQueue::Step step);
  absl::Status InDoubt() const;

  // On the store's thread.
  void Run();
  void CommitNext(std::unique_lock<std::mutex>& lock);
  void SetFailure(const absl::Status& failure, std::unique_lock<std::mutex>& lock);
  void CheckSpace();

  const DiskOptions options_;
  Directory directory_;
  std::unique_ptr<Database> database_;

  mutable std::atomic<bool> copying_ = false;
  // From a deletion until its space is free, writes may use the directory's reserve.
  std::atomic<bool> making_room_ = false;
  // Guards queue_, failure_, short_of_space_ and stopping_.
  mutable std::mutex mutex_;
  std::condition_variable wake_;
  WriteQueue queue_;
  absl::Status failure_;
  bool short_of_space_ = false;
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace lockstep
