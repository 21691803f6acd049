#include "service/base/file.h"

#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>
#include <utility>

#include "service/base/errors.h"

namespace lockstep {

absl::StatusOr<File> File::Open(const std::string& path) {
  std::FILE* stream = path == "-" ? fdopen(dup(STDIN_FILENO), "r") : std::fopen(path.c_str(), "re");
  if (stream == nullptr) return absl::ErrnoToStatus(errno, "cannot open");
  File file(stream);
  if (path != "-") file.path_ = path;
  return file;
}

absl::StatusOr<File> File::Temporary() {
  const char* chosen = std::getenv("TMPDIR");
  const std::string folder = chosen != nullptr ? chosen : "/tmp";
  std::string path = folder + "/lockstep-XXXXXX";
  const int descriptor = mkstemp(path.data());
  if (descriptor < 0) {
    // Whatever the cause, it is a fault of this machine and not of the caller.
    return absl::InternalError(
        absl::ErrnoToStatus(errno, "cannot make a temporary file in " + folder + " (see TMPDIR)")
            .message());
  }
  unlink(path.c_str());
  return File(fdopen(descriptor, "r+"));
}

File::File(std::FILE* stream) : stream_(stream, &std::fclose) {
  struct stat info{};
  // Standard input may be a file that someone else has read part of; that counts as a pipe.
  if (fstat(descriptor(), &info) == 0 && S_ISREG(info.st_mode) &&
      lseek(descriptor(), 0, SEEK_CUR) == 0) {
    size_ = info.st_size;
  }
}

void File::FollowReplacement() {
  struct stat own{};
  struct stat named{};
  // A logger that has moved on to a new file has written to it.
  if (fstat(descriptor(), &own) == 0 && std::cmp_less_equal(own.st_size, position_) &&
      stat(path_.c_str(), &named) == 0 && named.st_ino != own.st_ino && named.st_size > 0) {
    if (absl::StatusOr<File> next = Open(path_); next.ok()) stream_ = std::move(next->stream_);
  }
  // One that only adds to the old bytes is read from where those ended.
  std::string bytes = last_bytes_;
  if (ReadAt(position_ - bytes.size(), bytes).ok() && bytes == last_bytes_) return;
  was_replaced_ = true;
  followed_ = !ends_when_replaced_;
  Rewind();
}

std::optional<double> File::FractionRead() const {
  const auto size = static_cast<double>(size_.value_or(0));
  if (size == 0 || followed_) return std::nullopt;
  return std::min(1.0, static_cast<double>(position_) / size);
}

absl::StatusOr<size_t> File::ReadSome(std::span<char> into) {
  if (followed_ && size_) FollowReplacement();
  if (was_replaced_ && ends_when_replaced_) return 0;
  pollfd ready{descriptor(), POLLIN};
  if (followed_ && !size_ && poll(&ready, 1, 0) == 0) return 0;
  const ssize_t count =
      size_ ? pread(descriptor(), into.data(), into.size(), static_cast<off_t>(position_))
            : read(descriptor(), into.data(), into.size());
  if (count < 0) return absl::ErrnoToStatus(errno, "cannot read");
  position_ += count;
  if (count == 0 && !size_) followed_ = false;
  if (count > 0 && followed_) {
    constexpr size_t kBytesCompared = 256;
    const std::span<char> last = into.first(count).last(std::min<size_t>(count, kBytesCompared));
    last_bytes_.append(last.begin(), last.end());
    last_bytes_.erase(0, last_bytes_.size() - std::min(last_bytes_.size(), kBytesCompared));
  }
  return count;
}

absl::Status File::ReadAt(uint64_t offset, std::span<char> into) const {
  const ssize_t count = pread(descriptor(), into.data(), into.size(), static_cast<off_t>(offset));
  if (count < 0) return absl::ErrnoToStatus(errno, "cannot read");
  if (static_cast<size_t>(count) < into.size()) return absl::DataLossError("the file is cut short");
  return absl::OkStatus();
}

absl::Status File::Append(std::span<const char> bytes) {
  while (!bytes.empty()) {
    const ssize_t count = write(descriptor(), bytes.data(), bytes.size());
    if (count < 0) return absl::ErrnoToStatus(errno, "cannot write a temporary file");
    size_ = size_.value_or(0) + count;
    bytes = bytes.subspan(count);
  }
  return absl::OkStatus();
}

absl::StatusOr<std::string> ReadWholeFile(const std::string& path) {
  absl::StatusOr<File> file = File::Open(path);
  if (!file.ok()) return ErrorAt(path, file.status());
  std::string bytes;
  std::array<char, 4096> piece{};
  while (true) {
    const absl::StatusOr<size_t> count = file->ReadSome(piece);
    if (!count.ok()) return ErrorAt(path, count.status());
    if (*count == 0) return bytes;
    bytes.append(piece.data(), *count);
  }
}

}  // namespace lockstep
