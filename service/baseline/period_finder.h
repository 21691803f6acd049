// Finds the period of a stream from one number per row.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "service/base/archive.h"

namespace lockstep {

// The period of a series that holds at least three, from the peaks of its autocorrelation.
std::optional<double> FindPeriod(std::span<const float> series);

// Looks each time that the series has grown by half. When its memory is full it halves its
// resolution, up to a limit, so longer periods come within reach.
class PeriodFinder {
 public:
  struct Look {
    std::optional<double> period;  // in rows
  };

  // Returns a look if this value brought one.
  std::optional<Look> Add(float value);

  void Persist(Archive& archive);

 private:
  std::vector<float> series_;
  uint64_t rows_per_value_ = 1;
  uint64_t gathered_ = 0;
  float sum_ = 0;
  uint64_t next_look_ = 64;
};

}  // namespace lockstep
