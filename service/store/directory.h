// A data directory, held by one server at a time.
#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <utility>

namespace lockstep {

class Directory {
 public:
  // Creates it if it is absent. Fails at once if another server has it.
  static absl::StatusOr<Directory> Lock(const std::filesystem::path& path);

  static bool HasDatabase(const std::filesystem::path& path);

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path database() const { return path_ / kDatabaseName; }
  uint64_t FreeBytes() const;

  // Freeing space takes space, so a file holds some for when another process has filled the disk.
  // This makes it whole, if that leaves so much free.
  void KeepReserve(uint64_t leave_free);
  // Gives up half of it, since that process may take what is freed. False if none is left.
  bool SpendReserve();

  // SQLite takes a damaged write-ahead log for one that a crash cut short, and drops the rest in
  // silence. So the number of commits is noted outside it too. The note may lag, but never leads.
  void NoteCommits(uint64_t commits);
  absl::Status CheckCommits(uint64_t commits) const;

 private:
  static constexpr char kDatabaseName[] = "lockstep.db";
  using LockFile = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

  Directory(std::filesystem::path path, LockFile lock)
      : path_(std::move(path)), lock_(std::move(lock)) {}

  std::filesystem::path path_;
  LockFile lock_;
  bool has_reserve_ = false;  // whole
};

}  // namespace lockstep
