#include "service/detect/registry.h"

namespace lockstep {

using Factory = std::unique_ptr<Detector>(const DetectorSetup&);
Factory MakeBoxSumDetector, MakeSetSumDetector, MakeCalmDetector, MakeLocalSumDetector,
    MakeNoisyDetector, MakePileDetector, MakeRangeDetector, MakeShiftDetector,
    MakeScatteredDetector, MakeStuckDetector;

std::span<const DetectorSpec> DetectorSpecs() {
  using enum Needs;
  using enum View;
  static constexpr DetectorSpec kSpecs[] = {
      // name, Gaussian share, fitted share, view, rows in a block
      {"local-sum", 45, 8, kResidual, 1, MakeLocalSumDetector},
      {"local-sum-4", 1, 1, kResidual, 4, MakeLocalSumDetector},
      {"local-sum-32", 1, 1, kResidual, 32, MakeLocalSumDetector},
      {"hidden-sum", 15, 4, kOwn, 1, MakeLocalSumDetector, kFactors},
      {"set-sum", 20, 6, kOwn, 1, MakeSetSumDetector},
      {"box-sum", 45, 8, kOwn, 1, MakeBoxSumDetector},
      {"scattered", 6, 1, kOwn, 1, MakeScatteredDetector, kWideSearch},
      {"pile", 3, 2, kOwn, 1, MakePileDetector},
      {"jump", 12, 50, kError, 1, MakeShiftDetector, kNothing, Persistence::kBrief},
      {"shift", 30, 7, kResidual, 4, MakeShiftDetector},
      {"hidden-shift", 10, 2, kOwn, 4, MakeShiftDetector, kFactors},
      {"drift", 2, 2, kResidual, 32, MakeShiftDetector},
      {"range", 5, 6, kLevel, 4, MakeRangeDetector, kLearnedBaseline},
      {"noisy", 5, 3, kResidual, 1, MakeNoisyDetector},
      {"calm", 0.5, 0.5, kResidual, 1, MakeCalmDetector},
      {"breakaway", 3, 3, kOwn, 1, MakeNoisyDetector, kFactors},
      {"stuck", 1, 1, kRepeat, 1, MakeStuckDetector, kLearnedBaseline},
  };
  return kSpecs;
}

}  // namespace lockstep
