// Reads the commonest numbers a vector at a time, several times as fast as a general parser.
#pragma once

#include <algorithm>
#include <boost/endian/conversion.hpp>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace lockstep {

// A short decimal is up to 7 digits, or a minus and up to 6, then perhaps the mark and 1 to 8 more.
class ShortDecimals {
 public:
  // Makes room for that many cells. Each must then be set.
  void Resize(size_t count);

  // The cell must be padded (padding.h).
  void Set(size_t index, std::string_view cell) {
    const auto* const text = reinterpret_cast<const unsigned char*>(cell.data());
    const size_t size = cell.size();
    heads_[index] = boost::endian::load_little_u64(text);
    tails_[index] = boost::endian::load_little_u64(text + std::max<size_t>(size, 8) - 8);
    sizes_[index] = size;
  }
  void SetEmpty(size_t index) { sizes_[index] = 0; }

  // For each cell, the value that ParseBareNumber gives, or NaN if it is not a short decimal.
  std::span<const double> Parse(char mark);

 private:
  size_t count_ = 0;
  // Each cell's first and last 8 bytes, the first lowest. In a shorter cell, they are the same.
  std::vector<uint64_t> heads_;
  std::vector<uint64_t> tails_;
  std::vector<uint64_t> sizes_;
  std::vector<double> values_;
};

}  // namespace lockstep
