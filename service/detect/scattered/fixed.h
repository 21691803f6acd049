// The 16-bit values of the search for scattered sets. They double its speed and lose nothing that a
// search could use.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "service/base/lanes.h"

namespace lockstep {

// A multiple of 1 / kFixedOne, of at most kLargestFixed in size.
using Fixed = int16_t;
inline constexpr float kFixedOne = 1024;
inline constexpr float kLargestFixed = 3.5F;
inline constexpr size_t kMostFixedRows = 64;

// Rows of Fixed are padded with 0 to this size, and so are the rows of floats that go with them.
constexpr size_t PaddedFixed(size_t count) { return 2 * Padded((count + 1) / 2); }

inline constexpr size_t kFour = 4;
using FourRows = std::array<float*, kFour>;
using FourFixedRows = std::array<const Fixed*, kFour>;

}  // namespace lockstep
