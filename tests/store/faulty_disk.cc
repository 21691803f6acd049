#include "tests/store/faulty_disk.h"

#include <array>
#include <filesystem>
#include <fstream>
#include <utility>

namespace lockstep {
namespace {

constexpr int kSectorBytes = 512;

FaultyDisk* disk = nullptr;

}  // namespace

FaultyDisk::FaultyDisk() {
  disk = this;
  wrapped_.zName = kName;
  wrapped_.xOpen = Open;
  wrapped_.xDelete = Delete;
  sqlite3_vfs_register(&wrapped_, 0);
}

FaultyDisk::~FaultyDisk() { sqlite3_vfs_unregister(&wrapped_); }

void FaultyDisk::Schedule(Fault fault, int operations) {
  const std::lock_guard lock(mutex_);
  fault_ = fault;
  operations_ = operations;
}

void FaultyDisk::Mend() {
  const std::lock_guard lock(mutex_);
  fault_.reset();
}

bool FaultyDisk::Strikes(Fault fault) {
  if (fault_ != fault || operations_ > 0) return false;
  if (fault == kWriteError || fault == kSyncError) fault_.reset();
  return true;
}

void FaultyDisk::Image::Apply(const Change& change) {
  if (!change.bytes) return synced.resize(change.offset);
  synced.resize(std::max(synced.size(), change.offset + change.bytes->size()));
  synced.replace(change.offset, change.bytes->size(), *change.bytes);
}

void FaultyDisk::Reboot(std::mt19937& random) {
  Mend();
  std::bernoulli_distribution lands(std::array{0.0, 0.5, 0.97, 1.0}[random() % 4]);
  for (auto& [path, image] : images_) {
    for (const Change& change : std::exchange(image.unsynced, {})) {
      if (lands(random)) image.Apply(change);
    }
    std::ofstream(path, std::ios::binary) << image.synced;
    std::filesystem::remove(path + "-shm");
  }
}

int FaultyDisk::Open(sqlite3_vfs* /*vfs*/, const char* path, sqlite3_file* file, int flags,
                     int* out_flags) {
  const int result = disk->real_->xOpen(disk->real_, path, file, flags, out_flags);
  if (result != SQLITE_OK || path == nullptr) return result;
  const std::lock_guard lock(disk->mutex_);
  OpenFile& open = disk->files_[file] = {path, file->pMethods, *file->pMethods};
  open.wrapped.xWrite = Write;
  open.wrapped.xTruncate = Truncate;
  open.wrapped.xSync = Sync;
  file->pMethods = &open.wrapped;
  return result;
}

int FaultyDisk::Delete(sqlite3_vfs* /*vfs*/, const char* path, int sync) {
  const std::lock_guard lock(disk->mutex_);
  if (disk->Strikes(kPowerLoss)) return SQLITE_IOERR_DELETE;
  disk->images_.erase(path);
  return disk->real_->xDelete(disk->real_, path, sync);
}

int FaultyDisk::Write(sqlite3_file* file, const void* data, int size, sqlite3_int64 offset) {
  const std::lock_guard lock(disk->mutex_);
  --disk->operations_;
  if (disk->Strikes(kFull)) return SQLITE_FULL;
  if (disk->Strikes(kPowerLoss) || disk->Strikes(kWriteError)) return SQLITE_IOERR_WRITE;
  const OpenFile& open = disk->files_.at(file);
  const std::string bytes(static_cast<const char*>(data), size);
  for (int at = 0; at < size; at += kSectorBytes) {
    disk->images_[open.path].unsynced.push_back(
        {static_cast<size_t>(offset + at), bytes.substr(at, kSectorBytes)});
  }
  return open.real->xWrite(file, data, size, offset);
}

int FaultyDisk::Truncate(sqlite3_file* file, sqlite3_int64 size) {
  const std::lock_guard lock(disk->mutex_);
  if (disk->Strikes(kPowerLoss)) return SQLITE_IOERR_TRUNCATE;
  const OpenFile& open = disk->files_.at(file);
  disk->images_[open.path].unsynced.push_back({static_cast<size_t>(size)});
  return open.real->xTruncate(file, size);
}

int FaultyDisk::Sync(sqlite3_file* file, int /*flags*/) {
  const std::lock_guard lock(disk->mutex_);
  --disk->operations_;
  if (disk->Strikes(kPowerLoss)) return SQLITE_IOERR_FSYNC;
  Image& image = disk->images_[disk->files_.at(file).path];
  // Like Linux, a sync that fails forgets the writes, and the next one succeeds without them.
  const std::vector<Change> changes = std::exchange(image.unsynced, {});
  if (disk->Strikes(kSyncError)) return SQLITE_IOERR_FSYNC;
  for (const Change& change : changes) image.Apply(change);
  return SQLITE_OK;
}

}  // namespace lockstep
