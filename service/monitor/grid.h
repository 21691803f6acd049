// A stream's channels as the cells of a grid, listed in the config with the last axis running
// fastest.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "lockstep/v1/alarm.pb.h"

namespace lockstep {

// "32x48" or "8x8x8". An empty text gives no lengths, and a malformed one nothing.
std::optional<std::vector<uint32_t>> ParseGrid(const std::string& text);

// The box that holds the cells, but for strays.
v1::Box BoxAround(std::span<const uint32_t> shape, std::span<const uint32_t> cells);

}  // namespace lockstep
