#include "service/base/new_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <utility>

namespace lockstep {

NewFile::NewFile(std::filesystem::path path)
    : path_(std::move(path)),
      draft_(path_.string() + ".XXXXXX"),
      descriptor_(mkostemp(draft_.data(), O_CLOEXEC)) {
  Check(descriptor_ >= 0);
}

NewFile::~NewFile() {
  if (descriptor_ < 0) return;
  close(descriptor_);
  unlink(draft_.c_str());
}

bool NewFile::Check(bool succeeded) {
  if (!succeeded) status_.Update(absl::ErrnoToStatus(errno, "cannot write " + path_.string()));
  return status_.ok();
}

absl::Status NewFile::Append(std::string_view bytes) {
  while (status_.ok() && !bytes.empty()) {
    const ssize_t written = write(descriptor_, bytes.data(), bytes.size());
    if (Check(written >= 0)) bytes.remove_prefix(written);
  }
  return status_;
}

absl::Status NewFile::Commit() {
  if (Check(fsync(descriptor_) == 0) && Check(std::rename(draft_.c_str(), path_.c_str()) == 0)) {
    const int folder = open(std::filesystem::absolute(path_).parent_path().c_str(), O_CLOEXEC);
    Check(fsync(folder) == 0);
    close(folder);
  }
  return status_;
}

absl::Status WriteWholeFile(const std::filesystem::path& path, std::string_view bytes) {
  NewFile file(path);
  file.Append(bytes).IgnoreError();
  return file.Commit();
}

}  // namespace lockstep
