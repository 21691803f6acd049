// Counts too large for a double.
#pragma once

#include <cmath>
#include <cstddef>

namespace lockstep {

inline double LogFactorial(size_t n) {
  int sign = 0;  // std::lgamma would write it to a global
  return lgamma_r(static_cast<double>(n) + 1, &sign);
}

inline double LogChoose(size_t n, size_t k) {
  return LogFactorial(n) - LogFactorial(k) - LogFactorial(n - k);
}

}  // namespace lockstep
