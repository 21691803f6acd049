// Files that hold the bytes of large log entries, which SQLite would write twice. The database says
// what is in them.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <string_view>

struct sqlite3_vfs;

namespace lockstep {

// It goes through SQLite's file layer, and throws as Database does. Not thread-safe.
class Segments {
 public:
  Segments(std::filesystem::path folder, const std::string& vfs);
  ~Segments();

  void Write(int64_t segment, uint64_t offset, std::string_view bytes);
  // Puts what was written on disk.
  void Sync();
  // Gives up on what was written and not synced.
  void Abandon();

  // What is not there reads as zeros.
  std::string Read(int64_t segment, uint64_t offset, size_t size) const;
  void Remove(int64_t segment) const;

 private:
  class File;

  std::string PathOf(int64_t segment) const;

  std::filesystem::path folder_;
  sqlite3_vfs* vfs_;
  std::map<int64_t, std::unique_ptr<File>> unsynced_;
};

}  // namespace lockstep
