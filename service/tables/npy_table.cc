#include "service/tables/npy_table.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <type_traits>
#include <utility>
#include <vector>

#include "service/base/invalid.h"
#include "service/base/quoting.h"
#include "service/base/wording.h"
#include "service/monitor/config.h"

namespace lockstep {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr size_t kMaxHeaderBytes = 1 << 20;
constexpr uint64_t kMaxValues = uint64_t{1} << 56;
// How much of a column-major array is turned into rows at a time.
constexpr size_t kTransposedBytes = 16 << 20;

struct Header {
  std::string type;  // Such as "<f4": byte order, kind and size.
  bool column_major = false;
  uint64_t rows = 0;
  uint64_t columns = 1;
  size_t bytes = 0;
};

// In the header's Python dictionary, the text between the first `open` after `key` and `close`.
std::optional<std::string> Value(std::string_view text, std::string_view key, char open,
                                 char close) {
  const size_t at = text.find(key);
  if (at == std::string_view::npos) return std::nullopt;
  const size_t begin = text.find(open, at + key.size());
  const size_t end = text.find(close, begin + 1);
  if (begin == std::string_view::npos || end == std::string_view::npos) return std::nullopt;
  return std::string(text.substr(begin + 1, end - begin - 1));
}

absl::Status ParseShape(const std::string& shape, Header& header) {
  const std::vector<std::string> sizes = absl::StrSplit(shape, ',', absl::SkipWhitespace());
  if (sizes.empty() || sizes.size() > 2 || !absl::SimpleAtoi(sizes[0], &header.rows) ||
      (sizes.size() == 2 && !absl::SimpleAtoi(sizes[1], &header.columns))) {
    return Invalid("the array's shape is {}, but it must be rows by channels", Excerpt(shape));
  }
  if (header.columns == 0 || header.columns > kMaxChannels) {
    return Invalid("the array has {}, but a stream has 1 to {}; is it transposed?",
                   Counted(header.columns, "column"), Counted(kMaxChannels, "channel"));
  }
  if (header.rows > kMaxValues / header.columns) return Invalid("the array is too large");
  return absl::OkStatus();
}

absl::StatusOr<Header> PeekHeader(Input& input) {
  absl::Status damaged = Invalid("the .npy header is damaged or cut short");
  constexpr size_t kLengthOffset = 8;
  const std::string_view start = input.Peek(kLengthOffset + sizeof(uint32_t));
  if (start.size() < kLengthOffset + sizeof(uint32_t)) return damaged;
  const int version = static_cast<unsigned char>(start[kNpySignature.size()]);
  if (version < 1 || version > 3) return Invalid(".npy version {} is not read", version);
  const size_t length_bytes = version == 1 ? sizeof(uint16_t) : sizeof(uint32_t);
  uint32_t length = 0;
  std::memcpy(&length, &start[kLengthOffset], length_bytes);

  Header header{.bytes = kLengthOffset + length_bytes + length};
  if (length > kMaxHeaderBytes || input.Peek(header.bytes).size() < header.bytes) return damaged;
  const std::string_view text = input.Peek(0).substr(header.bytes - length, length);
  const auto type = Value(text, "'descr':", '\'', '\'');
  const auto order = Value(text, "'fortran_order'", ':', ',');
  const auto shape = Value(text, "'shape':", '(', ')');
  if (!type || type->empty() || !order || !shape) return damaged;
  if (text.contains("[(")) {
    return Invalid("the array has named fields; save a plain array of numbers");
  }
  if (absl::Status status = ParseShape(*shape, header); !status.ok()) return status;
  header.type = *type;
  header.column_major = order->find("True") != std::string::npos && header.columns > 1;
  return header;
}

template <typename Stored>
class NpyTable final : public Table {
 public:
  NpyTable(Input input, Header header) : input_(std::move(input)), header_(std::move(header)) {
    for (size_t i = 0; i < header_.columns; ++i) channels_.push_back(std::to_string(i));
  }

  const std::vector<std::string>& channels() const override { return channels_; }
  bool has_times() const override { return false; }

  absl::StatusOr<std::optional<Rows>> Next(size_t max_rows) override {
    if (row_ == header_.rows) return AtEnd();
    if (unread_.empty()) {
      absl::Status status = header_.column_major ? ReadColumns() : ReadRows(max_rows);
      if (!status.ok()) return status;
      if (header_.type.front() == '>') SwapBytes();
      unread_ = stored_;
    }
    const size_t rows = std::min(max_rows, unread_.size() / header_.columns);
    const std::span<const Stored> values = unread_.first(rows * header_.columns);
    unread_ = unread_.subspan(values.size());
    row_ += rows;
    if constexpr (std::is_floating_point_v<Stored>) {
      return Rows{values};
    } else {
      widened_.assign(values.begin(), values.end());
      return Rows{std::span<const double>(widened_)};
    }
  }

  std::optional<double> FractionRead() const override {
    return static_cast<double>(row_) / static_cast<double>(std::max<uint64_t>(header_.rows, 1));
  }

 private:
  absl::StatusOr<std::optional<Rows>> AtEnd() {
    if (header_.column_major || input_.Peek(1).empty()) return std::nullopt;
    return Invalid("more data follows the array; save one array per file");
  }

  absl::Status ReadRows(size_t max_rows) {
    stored_.resize(std::min<uint64_t>(max_rows, header_.rows - row_) * header_.columns);
    const std::span<char> bytes = BytesOf(std::span(stored_));
    const size_t count = input_.Read(bytes);
    if (!input_.status().ok() || count == bytes.size()) return input_.status();
    return Invalid("the file is cut short: it holds {} of its {}",
                   row_ + count / sizeof(Stored) / header_.columns, Counted(header_.rows, "row"));
  }

  absl::Status ReadColumns() {
    const size_t columns = header_.columns;
    const size_t rows =
        std::min<uint64_t>(kTransposedBytes / sizeof(Stored) / columns, header_.rows - row_);
    stored_.resize(rows * columns);
    // Several columns at a time, so that each write fills a cache line.
    constexpr size_t kStrip = 16;
    std::vector<Stored> strip(std::min(kStrip, columns) * rows);
    for (size_t first = 0; first < columns; first += kStrip) {
      const size_t width = std::min(kStrip, columns - first);
      for (size_t i = 0; i < width; ++i) {
        const uint64_t at = header_.bytes + ((first + i) * header_.rows + row_) * sizeof(Stored);
        absl::Status status = input_.file().ReadAt(at, BytesOf(std::span(&strip[i * rows], rows)));
        if (!status.ok()) return status;
      }
      for (size_t row = 0; row < rows; ++row) {
        Stored* to = &stored_[row * columns + first];
        for (size_t i = 0; i < width; ++i) to[i] = strip[i * rows + row];
      }
    }
    return absl::OkStatus();
  }

  void SwapBytes() {
    for (Stored& value : stored_) std::ranges::reverse(BytesOf(std::span(&value, 1)));
  }

  Input input_;
  Header header_;
  std::vector<std::string> channels_;
  std::vector<Stored> stored_;
  std::span<const Stored> unread_;
  std::vector<double> widened_;
  uint64_t row_ = 0;
};

template <typename Stored>
std::unique_ptr<Table> Make(Input input, const Header& header) {
  return std::make_unique<NpyTable<Stored>>(std::move(input), header);
}

struct ElementType {
  std::string_view code;
  std::unique_ptr<Table> (*make)(Input, const Header&);
};

constexpr std::array<ElementType, 11> kElementTypes = {{
    {"f4", Make<float>},
    {"f8", Make<double>},
    {"i1", Make<int8_t>},
    {"i2", Make<int16_t>},
    {"i4", Make<int32_t>},
    {"i8", Make<int64_t>},
    {"b1", Make<uint8_t>},
    {"u1", Make<uint8_t>},
    {"u2", Make<uint16_t>},
    {"u4", Make<uint32_t>},
    {"u8", Make<uint64_t>},
}};

}  // namespace

absl::StatusOr<std::unique_ptr<Table>> OpenNpyTable(Input input) {
  const absl::StatusOr<Header> header = PeekHeader(input);
  if (!header.ok()) return header.status();
  const std::string code = header->type.substr(1);
  const auto* type = std::ranges::find(kElementTypes, code, &ElementType::code);
  if (type == kElementTypes.end()) {
    return Invalid("arrays of type {} are not read; save it as float32 or float64",
                   Excerpt(header->type));
  }
  if (!header->column_major) {
    input.Skip(header->bytes);
  } else if (absl::Status status = input.MakeSeekable(); !status.ok()) {
    return status;
  }
  return type->make(std::move(input), *header);
}

absl::StatusOr<std::vector<int64_t>> ReadNpyTimes(Input& input) {
  const absl::StatusOr<Header> header = PeekHeader(input);
  if (!header.ok()) return header.status();
  if (header->type != "<M8[ns]" || header->columns != 1)
    return Invalid("expected a vector of datetime64[ns], not of {}", Excerpt(header->type));
  input.Skip(header->bytes);
  std::vector<int64_t> times;
  for (int64_t time = 0; times.size() < header->rows; times.push_back(time)) {
    if (input.Read(BytesOf(std::span(&time, 1))) < sizeof time) return Invalid("it is cut short");
    if (time == INT64_MIN) return Invalid("row {} has no time", times.size());
  }
  return times;
}

}  // namespace lockstep
