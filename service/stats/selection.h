// Which coordinates of one vector are signals.
#pragma once

#include <absl/status/statusor.h>

#include <span>
#include <vector>

#include "lockstep/v1/vector.pb.h"

namespace lockstep {

// The smallest of these sizes of N(0,1) scores that Benjamini and Hochberg's procedure selects, or
// infinity.
double BenjaminiHochbergCut(std::vector<double> scores, double fdr);

// Thread-safe. An error names the option or coordinate at fault.
absl::StatusOr<v1::Selection> SelectSignals(std::span<const double> values,
                                            const v1::SelectOptions& options);

}  // namespace lockstep
