// The vector kernels of Tails.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "service/calibrate/tails.h"

namespace lockstep {

// The fit starts from so many peaks with the law's own scale.
inline constexpr float kPriorPeaks = 5;
// A size's score is z²/2, and its Gaussian tail is this many nats lighter in the range that counts.
inline constexpr float kNormalTailNats = 2;
// Keeps a score finite in every formula.
inline constexpr float kLargestScore = 1e30F;

void RaiseHighest(const float* row, float sign, std::span<float> highest, const float* gates,
                  std::vector<uint32_t>& notable);
// An excursion ends at the latest when it has taken the `longest` share of its column's life.
void EndStretches(std::span<Tail<Lanes>> blocks, WaitingPeaks* waiting, float* highest,
                  float longest);
void MergePeaks(std::span<Tail<Lanes>> blocks, WaitingPeaks* waiting);
// Unless `fitted_only`, the gates also let through what is past the floor by Gaussian theory.
void FitTails(std::span<Tail<Lanes>> blocks, WaitingPeaks* waiting, const TailLaw& law,
              Variances variances, float floor, bool fitted_only, float* gates);

}  // namespace lockstep
