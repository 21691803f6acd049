// A mature estimate changes so slowly that a sample of the rows will do.
#pragma once

#include <cstdint>

namespace lockstep {

// One row in `every`, spaced by the golden ratio so that no period in the data is favoured.
constexpr bool IsSampled(uint64_t row, uint32_t every) {
  return static_cast<uint32_t>(row * 0x9E3779B9U) <= UINT32_MAX / every;
}

}  // namespace lockstep
