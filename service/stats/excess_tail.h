// The null distribution of Σ max(0, x² - cut²) / 2 over independent N(0,1) coordinates.
#pragma once

#include <cstddef>
#include <vector>

namespace lockstep {

// That sum is the log-likelihood ratio, to first order, of "a few coordinates are signals". Its
// tail is tabulated by Panjer's recursion, with a Poisson number of coordinates past the cut,
// which errs on the safe side.
class ExcessTail {
 public:
  // The cut is the one that `expected` of the `size` coordinates pass by chance.
  ExcessTail(size_t size, double expected);

  float squared_cut() const { return squared_cut_; }

  // -log P(sum > excess).
  float Surprise(float excess) const;
  // The largest tabulated sum whose surprise is below this.
  float ExcessAt(float surprise) const;

 private:
  float squared_cut_;
  float points_per_unit_;
  std::vector<float> surprises_;
};

}  // namespace lockstep
