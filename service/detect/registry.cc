#include "service/detect/registry.h"

namespace lockstep {

using Factory = std::unique_ptr<Detector>(const DetectorSetup&);
Factory MakeLocalSumDetector, MakePileDetector, MakeShiftDetector;

std::span<const DetectorSpec> DetectorSpecs() {
  static constexpr DetectorSpec kSpecs[] = {
      {"local-sum", 35, 1, MakeLocalSumDetector},
      {"local-sum-4", 2, 4, MakeLocalSumDetector},
      {"local-sum-32", 2, 32, MakeLocalSumDetector},
      {"pile", 8, 1, MakePileDetector},
      {"jump", 15, 1, MakeShiftDetector},
      {"shift", 20, 4, MakeShiftDetector},
      {"drift", 3, 32, MakeShiftDetector},
  };
  return kSpecs;
}

}  // namespace lockstep
