#include "service/ingest/input.h"

#include <iconv.h>

#include <algorithm>
#include <cstring>
#include <memory>

#include "service/ingest/message.h"

namespace lockstep {
namespace {

constexpr size_t kBlockBytes = 64 << 10;

}  // namespace

absl::StatusOr<Input> Input::Open(const std::string& path) {
  auto file = File::Open(path);
  if (!file.ok()) return file.status();
  return Input(*std::move(file));
}

size_t Input::ReadSome(std::span<char> into) {
  if (!file_ || ended_) return 0;
  const absl::StatusOr<size_t> count = file_->ReadSome(into);
  status_ = count.status();
  ended_ = count.value_or(0) == 0;
  return count.value_or(0);
}

void Input::Fill(size_t count) {
  if (!file_ || ended_) return;
  std::memmove(buffer_.data(), buffer_.data() + begin_, end_ - begin_);
  end_ -= begin_;
  begin_ = 0;
  if (buffer_.size() < count + kBlockBytes) buffer_.resize(count + kBlockBytes);
  while (end_ < count && !ended_) end_ += ReadSome(std::span(buffer_).subspan(end_));
}

size_t Input::Read(std::span<char> into) {
  size_t count = Peek(0).copy(into.data(), into.size());
  begin_ += count;
  while (count < into.size()) {
    const size_t more = ReadSome(into.subspan(count));
    if (more == 0) break;
    count += more;
  }
  offset_ += count;
  return count;
}

absl::Status Input::MakeSeekable() {
  if (file_->size()) return absl::OkStatus();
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
  file_->Rewind();
  begin_ = end_ = offset_ = 0;
  ended_ = false;
}

absl::Status Input::DecodeText(std::string encoding) {
  if (Peek(2).starts_with("\xff\xfe") || Peek(2).starts_with("\xfe\xff")) encoding = "UTF-16";
  if (encoding.empty()) return absl::OkStatus();
  iconv_t opened = iconv_open("UTF-8", encoding.c_str());
  if (reinterpret_cast<intptr_t>(opened) == -1) {
    return Invalid("unknown encoding {}; `iconv --list` names them all", Excerpt(encoding));
  }
  const std::unique_ptr<void, int (*)(iconv_t)> converter(opened, &iconv_close);
  auto decoded = File::Temporary();
  if (!decoded.ok()) return decoded.status();
  std::string block(kBlockBytes, '\0');
  while (!Peek(kBlockBytes).empty()) {
    char* from = buffer_.data() + begin_;
    size_t unread = end_ - begin_;
    char* to = block.data();
    size_t room = block.size();
    iconv(converter.get(), &from, &unread, &to, &room);
    if (unread == end_ - begin_) return Invalid("byte {} is not valid {}", offset_, encoding);
    Skip(end_ - begin_ - unread);
    if (absl::Status status = decoded->Append({block.data(), to}); !status.ok()) return status;
  }
  if (!status_.ok()) return status_;
  *this = Input(*std::move(decoded));
  return absl::OkStatus();
}

std::optional<double> Input::FractionRead() const {
  if (!file_ || file_->size().value_or(0) == 0) return std::nullopt;
  return std::min(1.0, static_cast<double>(offset_) / static_cast<double>(*file_->size()));
}

}  // namespace lockstep
