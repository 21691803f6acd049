// The standard normal distribution.
#pragma once

namespace lockstep {

// P(Z > z).
double NormalTail(double z);

// The z with P(Z > z) = p, for p in (0, 1).
double NormalScore(double p);

// E|Z|.
inline constexpr double kMeanAbsNormal = 0.7978845608028654;

}  // namespace lockstep
