// The bytes of a file or pipe, with look-ahead.
#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "service/ingest/file.h"

namespace lockstep {

// A failed read looks like the end of the input, so readers check status() when they get there.
class Input {
 public:
  static absl::StatusOr<Input> Open(const std::string& path);
  explicit Input(File file) : file_(std::move(file)) {}
  explicit Input(std::string_view text) : buffer_(text), end_(text.size()) {}

  // At least `count` unread bytes, or all that are left. Valid until the next Peek or Read.
  std::string_view Peek(size_t count) {
    if (end_ - begin_ < count) Fill(count);
    return {buffer_.data() + begin_, end_ - begin_};
  }
  // Passes bytes that Peek has shown.
  void Skip(size_t count) {
    begin_ += count;
    offset_ += count;
  }
  // Fills `into` unless the input ends first, and returns how many bytes it read.
  size_t Read(std::span<char> into);

  // Copies a pipe to a temporary file, so that Rewind and file().ReadAt work. Call it before the
  // first Skip or Read.
  absl::Status MakeSeekable();
  void Rewind();
  const File& file() const { return *file_; }

  // Makes the input UTF-8, from the named encoding or the one that its byte-order mark states.
  // Call it before the first Skip or Read.
  absl::Status DecodeText(std::string encoding);

  std::optional<double> FractionRead() const;
  const absl::Status& status() const { return status_; }

 private:
  void Fill(size_t count);
  size_t ReadSome(std::span<char> into);

  std::optional<File> file_;
  std::string buffer_;
  size_t begin_ = 0;
  size_t end_ = 0;
  uint64_t offset_ = 0;
  bool ended_ = false;
  absl::Status status_;
};

}  // namespace lockstep
