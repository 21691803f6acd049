#include "service/detect/registry.h"

namespace lockstep {

using Factory = std::unique_ptr<Detector>(const DetectorSetup&);
Factory MakeBoxSumDetector, MakeSetSumDetector, MakeCalmDetector, MakeLocalSumDetector,
    MakeNoisyDetector, MakePileDetector, MakePairsDetector, MakeShiftDetector,
    MakeScatteredDetector, MakeStuckDetector, MakeRiseDetector, MakeFallDetector;

std::span<const DetectorSpec> DetectorSpecs() {
  using enum Scoring;
  using enum View;
  constexpr Needs kFactors = {.factors = true};
  constexpr Needs kHistory = {.learned_baseline = true, .history = true};
  // The first tests of the two commonest events, a tie and a shift, get most of the budget. Slower
  // and rarer ones gather evidence so fast that a small share costs them little.
  static constexpr DetectorSpec kSpecs[] = {
      {"local-sum", 60, kOne, kResidual, 1, MakeLocalSumDetector},
      {"hidden-sum", 60, kOne, kOwn, 1, MakeLocalSumDetector, kFactors},
      {"set-sum", 20, kOne, kOwn, 1, MakeSetSumDetector},
      {"box-sum", 60, kOne, kOwn, 1, MakeBoxSumDetector},
      {"scattered", 20, kOne, kOwn, 1, MakeScatteredDetector, {.wide_search = true}},
      {"pairs", 100, kLasting, kOwn, 1, MakePairsDetector, {.wide_search = true, .factors = true}},
      {"pile", 2, kOne, kOwn, 1, MakePileDetector},
      {"jump", 20, kOne, kResidual, 1, MakeShiftDetector},
      {"shift", 40, kOne, kResidual, 4, MakeShiftDetector},
      {"hidden-shift", 6, kOne, kOwn, 4, MakeShiftDetector, kFactors},
      {"drift", 2, kOne, kResidual, 32, MakeShiftDetector},
      {"rise", 6, kPerChannel, kResidual, 1, MakeRiseDetector, kHistory},
      {"fall", 6, kPerChannel, kResidual, 1, MakeFallDetector, kHistory},
      {"noisy", 6, kPerChannel, kResidual, 1, MakeNoisyDetector},
      {"calm", 2, kPerChannel, kResidual, 1, MakeCalmDetector},
      {"breakaway", 2, kPerChannel, kOwn, 1, MakeNoisyDetector, kFactors},
      {"stuck", 20, kPerChannel, kRepeat, 1, MakeStuckDetector, {.learned_baseline = true}},
  };
  return kSpecs;
}

}  // namespace lockstep
