// Tests vectors for a correlated set: the statistic, its p-value and the decision.
#pragma once

#include <absl/status/statusor.h>

#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "lockstep/v1/vector.pb.h"
#include "service/stats/statistic.h"

namespace lockstep {

inline constexpr size_t kMaxSimulationSteps = 3'000'000'000;

// Asked between simulations. If it says yes, the test fails with CANCELLED.
using IsCancelled = std::function<bool()>;

// Thread-safe. An error names the option or coordinate at fault.
absl::StatusOr<v1::TestResult> TestVector(std::span<const double> values,
                                          const v1::TestOptions& options,
                                          const IsCancelled& is_cancelled = {},
                                          size_t max_steps = kMaxSimulationSteps);

// Gives the same results for many vectors of one size, and simulates only once. Not thread-safe.
class Tester {
 public:
  static absl::StatusOr<Tester> Create(const v1::TestOptions& options, size_t size,
                                       size_t max_steps = kMaxSimulationSteps);

  absl::StatusOr<v1::TestResult> Test(std::span<const double> values,
                                      const IsCancelled& is_cancelled = {});

 private:
  // The statistic on noise, as far as it has been simulated.
  struct NullSample {
    Random random;
    std::vector<double> values;
  };

  Tester() = default;
  absl::Status Simulate(double observed, double rounding, const IsCancelled& is_cancelled,
                        v1::TestResult& result);

  v1::TestOptions options_;
  size_t size_ = 0;
  size_t simulations_ = 0;
  std::unique_ptr<Statistic> statistic_;
  std::map<double, NullSample> samples_;  // by unit of rounding
};

}  // namespace lockstep
