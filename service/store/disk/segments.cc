#include "service/store/disk/segments.h"

#include <SQLiteCpp/Exception.h>
#include <sqlite3.h>

#include <cstddef>
#include <utility>
#include <vector>

namespace lockstep {
namespace {

// The file layer takes no more at once.
constexpr size_t kPieceBytes = 64 << 10;

void Check(int result) {
  if (result == SQLITE_OK) return;
  throw SQLite::Exception(result == SQLITE_IOERR_FSYNC ? "a sync failed" : sqlite3_errstr(result),
                          result);
}

}  // namespace

class Segments::File {
 public:
  // As a super-journal, a file that is created has its folder synced with it.
  File(sqlite3_vfs* vfs, std::string path, int flags)
      : path_(std::move(path)),
        memory_(vfs->szOsFile / sizeof(std::max_align_t) + 1),
        opened_(vfs->xOpen(vfs, path_.c_str(), get(), flags | SQLITE_OPEN_SUPER_JOURNAL, nullptr)) {
  }
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File() {
    if (get()->pMethods != nullptr) get()->pMethods->xClose(get());
  }

  int opened() const { return opened_; }
  sqlite3_file* get() { return reinterpret_cast<sqlite3_file*>(memory_.data()); }

 private:
  const std::string path_;
  std::vector<std::max_align_t> memory_;
  const int opened_;
};

Segments::Segments(std::filesystem::path folder, const std::string& vfs)
    : folder_(std::move(folder)), vfs_(sqlite3_vfs_find(vfs.empty() ? nullptr : vfs.c_str())) {}

Segments::~Segments() = default;

std::string Segments::PathOf(int64_t segment) const {
  return folder_ / ("segment-" + std::to_string(segment));
}

void Segments::Write(int64_t segment, uint64_t offset, std::string_view bytes) {
  std::unique_ptr<File>& open = unsynced_[segment];
  if (!open)
    open = std::make_unique<File>(vfs_, PathOf(segment),
                                  SQLITE_OPEN_READWRITE | (offset == 0 ? SQLITE_OPEN_CREATE : 0));
  // The file layer does not say why, and the likely causes pass: no room, or no descriptor.
  if (open->opened() != SQLITE_OK)
    throw SQLite::Exception("cannot open " + PathOf(segment), SQLITE_FULL);
  for (size_t at = 0; at < bytes.size(); at += kPieceBytes) {
    const std::string_view piece = bytes.substr(at, kPieceBytes);
    Check(open->get()->pMethods->xWrite(open->get(), piece.data(), static_cast<int>(piece.size()),
                                        static_cast<int64_t>(offset + at)));
  }
}

void Segments::Sync() {
  for (const auto& [segment, file] : std::exchange(unsynced_, {}))
    Check(file->get()->pMethods->xSync(file->get(), SQLITE_SYNC_NORMAL));
}

void Segments::Abandon() { unsynced_.clear(); }

std::string Segments::Read(int64_t segment, uint64_t offset, size_t size) const {
  std::string bytes(size, '\0');
  File file(vfs_, PathOf(segment), SQLITE_OPEN_READONLY);
  std::error_code unknown;
  if (!std::filesystem::exists(PathOf(segment), unknown) && !unknown) return bytes;
  Check(file.opened());
  const int result = file.get()->pMethods->xRead(file.get(), bytes.data(), static_cast<int>(size),
                                                 static_cast<int64_t>(offset));
  if (result != SQLITE_IOERR_SHORT_READ) Check(result);
  return bytes;
}

void Segments::Remove(int64_t segment) const {
  const int result = vfs_->xDelete(vfs_, PathOf(segment).c_str(), 0);
  if (result != SQLITE_IOERR_DELETE_NOENT) Check(result);
}

}  // namespace lockstep
