#include "service/monitor/grid.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>

#include <algorithm>

#include "service/monitor/config.h"

namespace lockstep {

std::optional<std::vector<uint32_t>> ParseGrid(const std::string& text) {
  std::vector<uint32_t> shape;
  if (text.empty()) return shape;
  for (const auto part : absl::StrSplit(text, absl::ByAnyChar("xX*"))) {
    uint32_t& length = shape.emplace_back();
    if (!absl::SimpleAtoi(part, &length) || length > kMaxChannels || shape.size() > 3)
      return std::nullopt;
  }
  return shape.size() > 1 ? std::optional(shape) : std::nullopt;
}

v1::Box BoxAround(std::span<const uint32_t> shape, std::span<const uint32_t> cells) {
  v1::Box box;
  uint32_t stride = 1;
  for (const uint32_t length : shape) stride *= length;
  for (const uint32_t length : shape) {
    stride /= length;
    std::vector<uint32_t> counts(length);
    for (const uint32_t cell : cells) ++counts[cell / stride % length];
    const auto is_full = [most = std::ranges::max(counts)](uint32_t count) {
      return 3 * count > most;
    };
    box.add_first(std::ranges::find_if(counts, is_full) - counts.begin());
    box.add_last(counts.rend() - std::find_if(counts.rbegin(), counts.rend(), is_full) - 1);
  }
  return box;
}

}  // namespace lockstep
