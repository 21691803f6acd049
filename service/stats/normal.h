// The standard normal distribution.
#pragma once

namespace lockstep {

// P(Z > z).
double NormalTail(double z);

// The z with P(Z > z) = p, for p in (0, 1).
double NormalScore(double p);

// Breiman's garrote for an estimate with normal errors: 0 within the noise, and nearly unchanged
// far outside it.
inline double Garrote(double estimate, double noise_squared) {
  return estimate * estimate > noise_squared ? estimate - noise_squared / estimate : 0;
}

// E|Z|.
inline constexpr double kMeanAbsNormal = 0.7978845608028654;

}  // namespace lockstep
