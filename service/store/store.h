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

#include "service/ingest/file.h"
#include "service/store/database.h"
#include "service/store/directory.h"
#include "service/store/record.h"
#include "service/store/write_queue.h"

namespace lockstep {

struct StoreOptions {
  std::filesystem::path directory;
  uint64_t min_free_bytes = 0;
  // The name of SQLite's file layer, for tests to replace.
  std::string vfs;
};

// Thread-safe. Writes return at once. A thread of its own does them, each stream's in order, with
// one sync for all that are waiting. On a full disk they wait until there is room. After any other
// error nothing more is written, because the disk may have dropped what it was given.
class Store {
 public:
  static absl::StatusOr<std::unique_ptr<Store>> Open(StoreOptions options);
  // Finishes the writes, if the disk lets it.
  ~Store();

  const std::filesystem::path& directory() const { return directory_.path(); }

  // Reads see what is on disk, and block.

  absl::StatusOr<std::vector<std::string>> StreamNames() const;
  absl::StatusOr<StoredStream> Load(const std::string& stream) const;
  absl::StatusOr<std::optional<std::string>> Find(const std::string& stream, Record::Kind kind,
                                                  uint64_t number) const;
  // A copy of the database as of one moment, which is gone once it is closed. One at a time.
  absl::StatusOr<File> Backup() const;

  // Ask before making a change. The error says what is wrong with the disk.
  absl::Status CheckWritable() const;
  // Each of these happens whole or not at all.
  void Append(const std::string& stream, std::vector<Record> records);
  // Replaces the stream's snapshot and log.
  void Snapshot(const std::string& stream, std::string snapshot, std::vector<Record> records,
                std::vector<uint64_t> dropped_events);
  void Delete(const std::string& stream);

  // Calls `done` when the stream's writes so far are on disk, or with UNAVAILABLE if they cannot be
  // done now. That may be at once, or on the store's thread, which it must not hold up.
  void WhenDurable(const std::string& stream, WriteQueue::Waiter done);
  // Of snapshots that are not written yet.
  size_t snapshot_bytes() const;

 private:
  Store(StoreOptions options, Directory directory, std::unique_ptr<Database> database);

  absl::Status Read(const std::function<void(Database&)>& read) const;
  void Add(const std::string& stream, WriteQueue::Step step);
  absl::Status InDoubt() const;

  // On the store's thread.
  void Run();
  void CommitNext(std::unique_lock<std::mutex>& lock);
  void SetFailure(const absl::Status& failure, std::unique_lock<std::mutex>& lock);
  void CheckSpace();

  const StoreOptions options_;
  Directory directory_;
  std::unique_ptr<Database> database_;

  mutable std::atomic<bool> copying_ = false;
  mutable std::mutex mutex_;
  std::condition_variable wake_;
  WriteQueue queue_;
  absl::Status failure_;
  bool short_of_space_ = false;
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace lockstep
