// Seeded vectors of noise, with or without a correlated set.
#pragma once

#include <cstddef>
#include <cstdint>
#include <random>
#include <span>

namespace lockstep {

using Random = std::mt19937_64;

// Its draws differ from those of Random(seed), which a user may have made the data with.
Random SeededRandom(uint64_t seed);

// One of 0 to count - 1.
uint32_t DrawBelow(size_t count, Random& random);

// Independent N(0,1) values.
void DrawNoise(std::span<double> x, Random& random);

// Gives a set of coordinates of N(0, I) noise the pairwise correlation ρ, by a common factor.
void Correlate(std::span<double> x, std::span<const uint32_t> set, double rho, Random& random);

}  // namespace lockstep
