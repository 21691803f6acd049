// The variance that each channel's score usually has, where theory says 1 and real data says more.
#pragma once

#include <cstddef>

#include "service/base/archive.h"
#include "service/base/lanes.h"

namespace lockstep {

// A squared score counts for at most this many times its usual value in what is learned.
inline constexpr float kLargestLearnedSquare = 6;

class UsualVariance {
 public:
  explicit UsualVariance(size_t channels)
      : shown_(Padded(channels), 1), precisions_(Padded(channels), 1) {}

  // Moves the variances toward the squares of `scores` at `rate`. An estimate rests on so many
  // `independent` scores: within its error of 1 it is taken as 1, and beyond that with a margin.
  void Learn(const float* scores, float rate, float independent);

  // 1 / the variance to judge by.
  const float* precisions() const { return precisions_.data(); }

  void Persist(Archive& archive) {
    archive.Version("usual variance", 1);
    archive.PerChannel("shown", shown_);
    archive.PerChannel("precisions", precisions_);
  }

 private:
  Floats shown_;
  Floats precisions_;
};

}  // namespace lockstep
