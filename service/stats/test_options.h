// Checks a test's options against the size of the vector, and builds what they describe.
#pragma once

#include <absl/status/statusor.h>

#include <cstddef>
#include <memory>

#include "lockstep/v1/vector.pb.h"
#include "service/stats/statistic.h"

namespace lockstep {

absl::StatusOr<std::unique_ptr<SetClass>> MakeSetClass(const v1::SetClass& options, size_t n);

// Refuses a test that cannot be computed exactly on the class.
absl::StatusOr<std::unique_ptr<Statistic>> MakeStatistic(const v1::TestOptions& options, size_t n);

}  // namespace lockstep
