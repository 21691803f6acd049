// Arrays shaped for the vector kernels.
#pragma once

#include <array>
#include <boost/align/aligned_allocator.hpp>
#include <cstddef>
#include <cstring>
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

// For a struct that is a template over float, for one channel, or Lanes, for kLanes of them.
template <template <typename> class Fields>
Fields<float> GetLane(const Fields<Lanes>& block, size_t lane) {
  Fields<float> one;
  const auto* from = reinterpret_cast<const char*>(&block) + lane * sizeof(float);
  for (size_t at = 0; at < sizeof(one); at += sizeof(float)) {
    std::memcpy(reinterpret_cast<char*>(&one) + at, from + at * kLanes, sizeof(float));
  }
  return one;
}

template <template <typename> class Fields>
void SetLane(Fields<Lanes>& block, size_t lane, const Fields<float>& one) {
  auto* to = reinterpret_cast<char*>(&block) + lane * sizeof(float);
  for (size_t at = 0; at < sizeof(one); at += sizeof(float)) {
    std::memcpy(to + at * kLanes, reinterpret_cast<const char*>(&one) + at, sizeof(float));
  }
}

}  // namespace lockstep
