#include "service/tables/input.h"

#include <algorithm>
#include <chrono>
#include <cstring>
#include <thread>

namespace lockstep {
namespace {

constexpr size_t kBlockBytes = 64 << 10;

}  // namespace

absl::StatusOr<Input> Input::Open(const std::string& path) {
  auto file = File::Open(path);
  if (!file.ok()) return file.status();
  return Input(*std::move(file));
}

Input::Input(File file)
    : file_(std::make_shared<File>(std::move(file))),
      more_([file = file_](std::span<char> into) { return file->ReadSome(into); }) {}

size_t Input::ReadSome(std::span<char> into) {
  if (!more_ || ended_) return 0;
  const absl::StatusOr<size_t> count = more_(into);
  status_ = count.status();
  ended_ = count.value_or(0) == 0 && !growing();
  return count.value_or(0);
}

void Input::Fill(size_t count) {
  if (!more_ || ended_) return;
  std::memmove(buffer_.data(), buffer_.data() + begin_, end_ - begin_);
  end_ -= begin_;
  begin_ = 0;
  buffer_.resize(std::max(buffer_.size(), count + kBlockBytes + kPaddingBytes));
  const std::span<char> room(buffer_.data(), buffer_.size() - kPaddingBytes);
  for (size_t more = 1; end_ < count && more > 0; end_ += more) {
    more = ReadSome(room.subspan(end_));
  }
}

size_t Input::Read(std::span<char> into) {
  size_t count = Peek(0).copy(into.data(), into.size());
  begin_ += count;
  for (size_t more = 1; count < into.size() && more > 0; count += more) {
    more = ReadSome(into.subspan(count));
  }
  return count;
}

void Input::Pass(Filter filter) {
  const auto source = std::make_shared<Input>(std::exchange(*this, Input(std::string())));
  file_ = source->file_;
  filtered_ = true;
  more_ = [source, filter = std::move(filter)](std::span<char> into) -> absl::StatusOr<size_t> {
    absl::StatusOr<size_t> count = filter(*source, into);
    if (!source->status().ok()) return source->status();
    return count;
  };
}

absl::Status Input::MakeSeekable() {
  if (more_ && seekable()) return absl::OkStatus();
  auto copy = File::Temporary();
  if (!copy.ok()) return copy.status();
  for (std::string_view bytes = Peek(1); !bytes.empty(); bytes = Peek(1)) {
    if (absl::Status status = copy->Append(bytes); !status.ok()) return status;
    Skip(bytes.size());
  }
  if (!status_.ok()) return status_;
  *this = Input(*std::move(copy));
  return absl::OkStatus();
}

void Input::Rewind() {
  begin_ = 0;
  if (!more_) return;
  file_->Rewind();
  end_ = 0;
  ended_ = false;
}

void WaitForGrowth() { std::this_thread::sleep_for(std::chrono::milliseconds(100)); }

}  // namespace lockstep
