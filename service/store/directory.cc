#include "service/store/directory.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <format>
#include <tuple>

namespace lockstep {
namespace {

constexpr char kLockName[] = "lockstep.lock";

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
