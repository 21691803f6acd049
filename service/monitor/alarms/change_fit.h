// When a change in one signal began, and how large it is.
#pragma once

#include <cstddef>
#include <optional>
#include <span>

namespace lockstep {

// What the change does to a signal that is usually N(0,1).
enum class Raises { kMean, kVariance };

// The log-likelihood ratio of one value when the mean or variance is `size`, against usual.
float LogRatio(Raises raises, float value, float size);

struct ChangeFit {
  size_t rows = 1;
  float size = 0;
  float log_ratio = 0;
};

// The most likely change among those that cover `fewest` to `most` of the latest rows. The signal
// is newest first, and is divided by `spread`.
ChangeFit FitChange(Raises raises, std::span<const float> signal, float spread, size_t fewest,
                    size_t most);

// The signal's mean square, if it has enough values to tell.
std::optional<float> MeanSquare(std::span<const float> signal);

}  // namespace lockstep
