// The bytes of a file or pipe, with look-ahead.
#pragma once

#include <absl/status/statusor.h>

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "service/base/file.h"
#include "service/tables/padding.h"

namespace lockstep {

// A failed read looks like the end of the input, so readers check status() when they get there.
class Input {
 public:
  // Turns some of the source's bytes into others, and returns how many it wrote; 0 only at the end.
  using Filter = std::function<absl::StatusOr<size_t>(Input& source, std::span<char> into)>;

  static absl::StatusOr<Input> Open(const std::string& path);
  explicit Input(File file);
  explicit Input(std::string text) : buffer_(std::move(text)), end_(buffer_.size()) {
    buffer_.append(kPaddingBytes, 0);
  }

  // At least `count` unread bytes, or all that are left, padded. Valid until the next Peek or Read.
  std::string_view Peek(size_t count) {
    if (end_ - begin_ < count) Fill(count);
    return {buffer_.data() + begin_, end_ - begin_};
  }
  // Passes bytes that Peek has shown.
  void Skip(size_t count) { begin_ += count; }
  // Fills `into` unless the input ends first, and returns how many bytes it read.
  size_t Read(std::span<char> into);

  // From here on, the bytes are what the filter makes of them.
  void Pass(Filter filter);

  // Whether Rewind works. Unless the input is text in memory, so does file().ReadAt.
  bool seekable() const { return !more_ || (!filtered_ && file_->size()); }
  // Copies any other input to a temporary file. Call it before the first Skip or Read.
  absl::Status MakeSeekable();
  void Rewind();
  const File& file() const { return *file_; }
  File& file() { return *file_; }

  // Whether more may come after what is now the end.
  bool growing() const { return file_ && file_->growing() && status_.ok(); }
  std::optional<double> FractionRead() const {
    return file_ ? file_->FractionRead() : std::nullopt;
  }
  const absl::Status& status() const { return status_; }

 private:
  void Fill(size_t count);
  size_t ReadSome(std::span<char> into);

  std::shared_ptr<File> file_;
  std::function<absl::StatusOr<size_t>(std::span<char>)> more_;
  std::string buffer_;
  size_t begin_ = 0;
  size_t end_ = 0;
  bool filtered_ = false;
  bool ended_ = false;
  absl::Status status_;
};

// Between two looks at an input that is growing.
void WaitForGrowth();

}  // namespace lockstep
