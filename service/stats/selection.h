// Which coordinates of one vector are signals.
#pragma once

#include <absl/status/statusor.h>

#include <span>

#include "lockstep/v1/vector.pb.h"

namespace lockstep {

// Thread-safe. An error names the option or coordinate at fault.
absl::StatusOr<v1::Selection> SelectSignals(std::span<const double> values,
                                            const v1::SelectOptions& options);

}  // namespace lockstep
