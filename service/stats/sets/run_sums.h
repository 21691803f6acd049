// Sums over every run of a given length.
#pragma once

#include <algorithm>
#include <cstddef>

namespace lockstep {

// Writes the sum of value(i), ..., value(i + length - 1) to sums[i × stride], for i below `count`.
// Each is the end of one block plus the start of the next (van Herk's method). A running sum would
// carry the rounding error of one huge value into every later run.
template <typename Value>
void SumEachRun(Value value, size_t count, size_t length, double* sums, size_t stride = 1) {
  for (size_t block = 0; block < count; block += length) {
    double sum = 0;
    for (size_t i = block + length; i-- > block;) {
      sum += value(i);
      if (i < count) sums[i * stride] = sum;
    }
    sum = 0;
    for (size_t i = block + 1; i < std::min(block + length, count); ++i) {
      sum += value(i + length - 1);
      sums[i * stride] += sum;
    }
  }
}

}  // namespace lockstep
