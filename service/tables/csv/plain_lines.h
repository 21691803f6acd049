// Splits lines of CSV that have no quotes, many times as fast as libcsv.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace lockstep {

inline constexpr size_t kMaxRecordCells = 1 << 18;

inline std::string_view TrimCell(std::string_view text) {
  const auto is_blank = [](char c) { return static_cast<unsigned char>(c) <= ' '; };
  if (text.empty() || (!is_blank(text.front()) && !is_blank(text.back()))) [[likely]]
    return text;
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

// The text that it splits must be padded (padding.h), be under 4 GiB, and outlive the cells.
class PlainLines {
 public:
  PlainLines(char separator, char newline) : separator_(separator), newline_(newline) {}

  // Splits some whole lines from the start of `text`, and returns their length. It stops before a
  // line with a quote, and soon after kMaxRecordCells cells.
  size_t SplitSome(std::string_view text);
  // Splits one line with no quote. Its ending may be absent, and it is cut short in the same way.
  void SplitOne(std::string_view line);

  size_t size() const { return size_; }
  // Trimmed.
  std::span<const std::string_view> operator[](size_t line) const {
    return {cells_.data() + starts_[line], cells_.data() + starts_[line + 1]};
  }

 private:
  size_t FindEnds(std::string_view text);
  // Makes cells and lines of the first `count` ends.
  void Split(std::string_view text, size_t count);

  char separator_;
  char newline_;
  // These only grow, which spares clearing them.
  // Where each cell ends in the text.
  std::vector<uint32_t> ends_;
  std::vector<std::string_view> cells_;
  // Each line's first cell.
  std::vector<uint32_t> starts_;
  size_t size_ = 0;
};

}  // namespace lockstep
