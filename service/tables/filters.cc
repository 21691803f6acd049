#include "service/tables/filters.h"

#include <iconv.h>
#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <memory>

#include "service/base/invalid.h"
#include "service/base/quoting.h"

namespace lockstep {
namespace {

// Enough for any one character.
constexpr size_t kCharacterBytes = 8;
constexpr size_t kMostBytesAtOnce = 1 << 30;

class Inflater {
 public:
  Inflater() { inflateInit2(&stream_, MAX_WBITS + 16); }  // 16 asks for gzip's framing
  Inflater(const Inflater&) = delete;
  Inflater& operator=(const Inflater&) = delete;
  ~Inflater() { inflateEnd(&stream_); }

  absl::StatusOr<size_t> Inflate(Input& source, std::span<char> into) {
    const size_t room = std::min(into.size(), kMostBytesAtOnce);
    stream_.next_out = reinterpret_cast<Bytef*>(into.data());
    stream_.avail_out = room;
    while (stream_.avail_out == room) {
      const std::string_view bytes = source.Peek(1).substr(0, kMostBytesAtOnce);
      if (bytes.empty() && stream_.total_in == 0) break;
      // Tapes and block devices pad with zeros.
      if (stream_.total_in == 0 && bytes.starts_with('\0')) {
        source.Skip(std::min(bytes.find_first_not_of('\0'), bytes.size()));
        continue;
      }
      stream_.next_in = reinterpret_cast<const Bytef*>(bytes.data());
      stream_.avail_in = bytes.size();
      const int result = inflate(&stream_, Z_NO_FLUSH);
      source.Skip(bytes.size() - stream_.avail_in);
      if (result == Z_BUF_ERROR && source.growing()) break;
      if (result == Z_BUF_ERROR) return Invalid("the gzip data is cut short");
      if (result != Z_OK && result != Z_STREAM_END) return Invalid("the gzip data is damaged");
      // Files that were joined end to end are one.
      if (result == Z_STREAM_END) inflateReset(&stream_);
    }
    return room - stream_.avail_out;
  }

 private:
  z_stream stream_{};
};

}  // namespace

void Gunzip(Input& input) {
  input.Pass(std::bind_front(&Inflater::Inflate, std::make_shared<Inflater>()));
}

absl::Status DecodeText(Input& input, std::string encoding) {
  const std::string_view start = input.Peek(2);
  if (start.starts_with("\xff\xfe") || start.starts_with("\xfe\xff")) encoding = "UTF-16";
  if (encoding.empty()) return absl::OkStatus();
  iconv_t opened = iconv_open("UTF-8", encoding.c_str());
  if (reinterpret_cast<intptr_t>(opened) == -1) {
    return Invalid("unknown encoding {}; `iconv --list` names them all", Excerpt(encoding));
  }
  input.Pass(
      [converter = std::shared_ptr<void>(opened, &iconv_close), encoding, offset = size_t{0}](
          Input& source, std::span<char> into) mutable -> absl::StatusOr<size_t> {
        const std::string_view bytes = source.Peek(kCharacterBytes);
        if (bytes.empty()) return 0;
        char* from = const_cast<char*>(bytes.data());  // iconv only reads it
        size_t unread = bytes.size();
        char* to = into.data();
        size_t room = into.size();
        iconv(converter.get(), &from, &unread, &to, &room);
        if (unread == bytes.size() && !(errno == EINVAL && source.growing())) {
          return Invalid("byte {} is not valid {}", offset, encoding);
        }
        source.Skip(bytes.size() - unread);
        offset += bytes.size() - unread;
        return into.size() - room;
      });
  return absl::OkStatus();
}

}  // namespace lockstep
