#include "service/store/directory.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <format>
#include <tuple>

namespace lockstep {
namespace {

constexpr char kLockName[] = "lockstep.lock";
constexpr char kReserveName[] = "reserve";
// Twice what a checkpoint may add to the database.
constexpr uint64_t kReserveBytes = uint64_t{32} << 20;

}  // namespace

absl::StatusOr<Directory> Directory::Lock(const std::filesystem::path& path) {
  const std::string cannot = "cannot use the data directory " + path.string();
  std::error_code error;
  std::filesystem::create_directories(path, error);
  if (error) return absl::ErrnoToStatus(error.value(), cannot);
  const int descriptor = open((path / kLockName).c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
  if (descriptor < 0) return absl::ErrnoToStatus(errno, cannot);
  LockFile lock(fdopen(descriptor, "r+"), std::fclose);
  // SQLite could take a relative path for a URI.
  if (flock(descriptor, LOCK_EX | LOCK_NB) == 0) {
    return Directory(std::filesystem::absolute(path), std::move(lock));
  }
  if (errno != EWOULDBLOCK) return absl::ErrnoToStatus(errno, cannot);
  return absl::FailedPreconditionError(cannot + ": another lockstepd has it (see --data-dir)");
}

bool Directory::HasDatabase(const std::filesystem::path& path) {
  std::error_code taken_for_absence;
  return std::filesystem::exists(path / kDatabaseName, taken_for_absence);
}

uint64_t Directory::FreeBytes() const {
  // If it cannot be told, it is the largest number, and writes find out for themselves.
  std::error_code ignored;
  return std::filesystem::space(path_, ignored).available;
}

void Directory::KeepReserve(uint64_t leave_free) {
  if (has_reserve_) return;
  std::error_code unknown;
  const std::filesystem::space_info space = std::filesystem::space(path_, unknown);
  const uint64_t bytes = std::min<uint64_t>(kReserveBytes, space.capacity / 8);
  if (space.available < bytes + leave_free) return;
  const int file = open((path_ / kReserveName).c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
  if (file < 0) return;
  has_reserve_ = posix_fallocate(file, 0, static_cast<off_t>(bytes)) == 0;
  close(file);
}

bool Directory::SpendReserve() {
  has_reserve_ = false;
  std::error_code error;
  const uint64_t bytes = std::filesystem::file_size(path_ / kReserveName, error);
  if (!error) std::filesystem::resize_file(path_ / kReserveName, bytes / 2, error);
  return !error && bytes > 0;
}

void Directory::NoteCommits(uint64_t commits) {
  std::ignore = pwrite(fileno(lock_.get()), &commits, sizeof(commits), 0);
}

absl::Status Directory::CheckCommits(uint64_t commits) const {
  uint64_t noted = 0;
  std::ignore = pread(fileno(lock_.get()), &noted, sizeof(noted), 0);
  if (noted <= commits) return absl::OkStatus();
  return absl::DataLossError(std::format(
      "{0} has {1} commits of {2}: it or {0}-wal was damaged, removed or replaced. Restore a "
      "backup into an empty directory, or delete {3} to go on with what is left",
      database().string(), commits, noted, (path_ / kLockName).string()));
}

}  // namespace lockstep
