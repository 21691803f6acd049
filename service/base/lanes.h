// Arrays shaped for the vector kernels.
#pragma once

#include <array>
#include <boost/align/aligned_allocator.hpp>
#include <cstddef>
#include <limits>
#include <vector>

namespace lockstep {

// Floats in the widest vector of any target. Arrays are padded to a multiple of it.
inline constexpr size_t kLanes = 16;
inline constexpr size_t kAlignment = kLanes * sizeof(float);
inline constexpr float kMissing = std::numeric_limits<float>::quiet_NaN();

template <typename T>
using Aligned = std::vector<T, boost::alignment::aligned_allocator<T, kAlignment>>;
using Floats = Aligned<float>;

constexpr size_t Padded(size_t count) { return (count + kLanes - 1) / kLanes * kLanes; }

// One quantity for kLanes neighbouring channels.
struct alignas(kAlignment) Lanes : std::array<float, kLanes> {};

}  // namespace lockstep
