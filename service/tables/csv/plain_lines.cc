#include "service/tables/csv/plain_lines.h"

#include <algorithm>
#include <bit>
#include <cstdint>

#include "service/tables/padding.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "service/tables/csv/plain_lines.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace lockstep::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::CappedTag<uint8_t, kPaddingBytes> kBytes;
// Few enough that the text and its cells stay in the nearest cache.
constexpr size_t kEnoughBytes = 4 << 10;

// A bit for each byte that is `wanted`, the first lowest.
HWY_INLINE uint64_t Matches(hn::Vec<decltype(kBytes)> bytes, char wanted) {
  static_assert(std::endian::native == std::endian::little);
  uint64_t bits = 0;
  hn::StoreMaskBits(kBytes, bytes == hn::Set(kBytes, static_cast<uint8_t>(wanted)),
                    reinterpret_cast<uint8_t*>(&bits));
  return bits;
}

// Lists the separators and newlines at the start of `text`, and returns how many there are.
// It stops at a quote.
size_t FindCellEnds(std::string_view text, char separator, char newline,
                    std::vector<uint32_t>& positions) {
  // Listing a fixed number at a time, some in vain, spares a branch that cannot be predicted.
  constexpr int kAtOnce = 8;
  size_t count = 0;
  size_t stop = text.size();
  for (size_t at = 0; at < stop && count <= kMaxRecordCells; at += hn::Lanes(kBytes)) {
    if (positions.size() < count + kPaddingBytes) positions.resize(2 * (count + kPaddingBytes));
    const auto bytes = hn::LoadU(kBytes, reinterpret_cast<const uint8_t*>(text.data() + at));
    const uint64_t quotes = Matches(bytes, '"');
    const uint64_t newlines = Matches(bytes, newline);
    uint64_t ends = Matches(bytes, separator) | newlines;
    if (quotes != 0) stop = std::min(stop, at + std::countr_zero(quotes));
    if (stop - at < hn::Lanes(kBytes)) ends &= (uint64_t{1} << (stop - at)) - 1;
    uint32_t* position = positions.data() + count;
    count += std::popcount(ends);
    while (ends != 0) {
      HWY_UNROLL(8)
      for (int i = 0; i < kAtOnce; ++i, ends &= ends - 1) *position++ = at + std::countr_zero(ends);
    }
    if (at >= kEnoughBytes && newlines != 0) break;
  }
  return count;
}

}  // namespace lockstep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lockstep {

HWY_EXPORT(FindCellEnds);

size_t PlainLines::SplitSome(std::string_view text) {
  Split(text, FindEnds(text));
  return size_ == 0 ? 0 : ends_[starts_[size_] - 1] + 1;
}

void PlainLines::SplitOne(std::string_view line) {
  size_t count = FindEnds(line);
  if (line.back() != newline_) {
    ends_.resize(std::max(ends_.size(), count + 1));
    ends_[count++] = line.size();
  }
  Split(line, count);
  starts_[1] = count;
  size_ = 1;
}

size_t PlainLines::FindEnds(std::string_view text) {
  return HWY_DYNAMIC_DISPATCH(FindCellEnds)(text, separator_, newline_, ends_);
}

void PlainLines::Split(std::string_view text, size_t count) {
  cells_.resize(std::max(cells_.size(), count));
  starts_.resize(std::max(starts_.size(), count + 1));
  const char* const bytes = text.data();
  const char newline = newline_;
  size_t lines = 0;
  size_t begin = 0;
  for (size_t i = 0; i < count; ++i) {
    const size_t end = ends_[i];
    cells_[i] = TrimCell({bytes + begin, end - begin});
    starts_[lines + 1] = i + 1;
    lines += static_cast<size_t>(bytes[end] == newline);
    begin = end + 1;
  }
  size_ = lines;
}

}  // namespace lockstep
#endif
