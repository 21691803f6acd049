// One connection to the SQLite file that holds every stream. docs/format.md describes it.
#pragma once

#include <absl/status/status.h>

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "service/store/record.h"

namespace lockstep {

// Not thread-safe. Its methods throw, so call them inside Attempt.
class Database {
 public:
  enum Mode : uint8_t { kRead, kWrite };

  // Fails with RESOURCE_EXHAUSTED on a full disk, DATA_LOSS on damage, and otherwise INTERNAL.
  static absl::Status Attempt(const std::function<void()>& work);

  // To write is to create the file if it is absent. `vfs` names SQLite's file layer, or is empty.
  Database(const std::filesystem::path& path, Mode mode, const std::string& vfs);
  ~Database();

  std::vector<std::string> StreamNames();
  StoredStream Load(const std::string& stream, WithAlarmRows with_alarm_rows);
  std::optional<std::string> Find(const std::string& stream, Record::Kind kind, uint64_t number);
  uint64_t CountCommits();
  uint64_t Bytes();
  void CopyTo(const std::filesystem::path& path);

  // Does the work whole or not at all, and syncs it. Returns the number of commits so far.
  uint64_t Commit(const std::function<void()>& work);
  // Frees the space of deleted streams, and moves a long write-ahead log into the file.
  void Tidy();
  // Not while a copy is being made, which may still need them.
  void RemoveRetiredSegments();

  // These belong inside Commit. The first write to a stream creates it.
  void Put(const std::string& stream, std::span<const Record> records);
  void DropEvents(const std::string& stream, std::span<const uint64_t> revisions);
  // Parts count from 0, and are ignored until they are adopted. That replaces the snapshot before,
  // and empties the log.
  void PutSnapshotPart(const std::string& stream, uint64_t part, std::string_view bytes);
  void AdoptSnapshot(const std::string& stream, uint64_t parts);
  void Delete(const std::string& stream);

 private:
  struct Connection;

  void PurgeDeleted();
  void Shrink();

  std::unique_ptr<Connection> connection_;
};

}  // namespace lockstep
