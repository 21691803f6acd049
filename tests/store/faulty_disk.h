// A file layer for SQLite that fails on request, and knows what a loss of power would leave.
#pragma once

#include <sqlite3.h>

#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <random>
#include <string>
#include <vector>

namespace lockstep {

// One at a time, on a directory that starts empty.
class FaultyDisk {
 public:
  static constexpr char kName[] = "faulty";
  // Power stays off and a disk stays full. The errors happen once.
  enum Fault : uint8_t { kPowerLoss, kWriteError, kSyncError, kFull };

  FaultyDisk();
  FaultyDisk(const FaultyDisk&) = delete;
  ~FaultyDisk();

  // The fault strikes after so many more writes and syncs.
  void Schedule(Fault fault, int operations);
  void Mend();
  // With every file closed: leaves what was synced, and a random part of what was not.
  void Reboot(std::mt19937& random);

 private:
  struct Change {
    size_t offset;
    std::optional<std::string> bytes;  // none for a truncation
  };
  struct Image {
    std::string synced;
    std::vector<Change> unsynced;

    void Apply(const Change& change);
  };
  struct OpenFile {
    std::string path;
    const sqlite3_io_methods* real;
    sqlite3_io_methods wrapped;
  };

  static int Open(sqlite3_vfs* vfs, const char* path, sqlite3_file* file, int flags,
                  int* out_flags);
  static int Delete(sqlite3_vfs* vfs, const char* path, int sync);
  static int Write(sqlite3_file* file, const void* data, int size, sqlite3_int64 offset);
  static int Truncate(sqlite3_file* file, sqlite3_int64 size);
  static int Sync(sqlite3_file* file, int flags);
  bool Strikes(Fault fault);

  sqlite3_vfs* real_ = sqlite3_vfs_find(nullptr);
  sqlite3_vfs wrapped_ = *real_;
  // Guards the members below.
  std::mutex mutex_;
  std::optional<Fault> fault_;
  int operations_ = 0;
  std::map<sqlite3_file*, OpenFile> files_;
  std::map<std::string, Image> images_;
};

}  // namespace lockstep
