// An open file.
#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <cstdio>
#include <memory>
#include <optional>
#include <span>
#include <string>

namespace lockstep {

class File {
 public:
  // "-" is standard input.
  static absl::StatusOr<File> Open(const std::string& path);
  // A nameless file in TMPDIR, which is gone once it is closed.
  static absl::StatusOr<File> Temporary();

  // Nothing for a pipe or a terminal.
  std::optional<uint64_t> size() const { return size_; }

  // From now on, the end of the bytes is only the end so far. If the file is replaced or written
  // anew, the bytes go on with the new one's first.
  void Follow() { followed_ = true; }
  // In place of that, it then ends.
  void EndWhenReplaced() { ends_when_replaced_ = true; }
  bool was_replaced() const { return was_replaced_; }
  // Whether it is followed and, if it is a pipe, not closed.
  bool growing() const { return followed_; }

  // Reads the next bytes, as many as are ready; 0 only at the end.
  absl::StatusOr<size_t> ReadSome(std::span<char> into);
  // Fills `into`. Needs a file with a size.
  absl::Status ReadAt(uint64_t offset, std::span<char> into) const;
  absl::Status Append(std::span<const char> bytes);
  void Rewind() {
    position_ = 0;
    last_bytes_.clear();
  }
  std::optional<double> FractionRead() const;

 private:
  explicit File(std::FILE* stream);
  int descriptor() const { return fileno(stream_.get()); }
  void FollowReplacement();

  std::unique_ptr<std::FILE, int (*)(std::FILE*)> stream_;
  std::optional<uint64_t> size_;
  uint64_t position_ = 0;
  std::string path_;
  bool followed_ = false;
  bool ends_when_replaced_ = false;
  bool was_replaced_ = false;
  std::string last_bytes_;
};

absl::StatusOr<std::string> ReadWholeFile(const std::string& path);

template <typename T>
std::span<char> BytesOf(std::span<T> values) {
  return {reinterpret_cast<char*>(values.data()), values.size_bytes()};
}

}  // namespace lockstep
