// The statistics of Arias-Castro, Bubeck and Lugosi, "Detection of correlations". Each is large
// when a vector that should be N(0, I) has a correlated set; vector.proto gives the formulas.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>

#include "service/stats/set_class.h"

namespace lockstep {

// For vectors of one size. Not thread-safe.
class Statistic {
 public:
  virtual ~Statistic() = default;

  virtual double Measure(std::span<const double> x) = 0;
  // The set behind the last measurement, which was of x. In any order.
  virtual Indices Maximiser(std::span<const double> x) const = 0;

  // The chance that noise reaches `value` is at most this.
  virtual double TailBound(double value) const = 0;
  virtual std::optional<double> PaperThreshold() const { return std::nullopt; }
  // The work of drawing and measuring one vector, in steps of about 10 ns.
  virtual size_t steps() const = 0;

  // A statistic that would take ties for correlation finds the unit that x was rounded to, returns
  // it, and from then on rounds every vector alike. The others return 0.
  virtual double AdoptRounding(std::span<const double> /*x*/) { return 0; }
};

// Its tail bound is exact.
std::unique_ptr<Statistic> MakeSquaredSum(size_t n);
std::unique_ptr<Statistic> MakeLocalSum(std::unique_ptr<SetClass> sets);
// Over the intervals of DyadicSums and the whole vector.
std::unique_ptr<Statistic> MakeDyadicSum(size_t n);
// The class's search must cover the GLRT.
std::unique_ptr<Statistic> MakeGlrt(std::unique_ptr<SetClass> sets, double rho);
// The logarithm of the likelihood ratio. The class's search must cover every set.
std::unique_ptr<Statistic> MakeLogBayes(std::unique_ptr<SetClass> sets, double rho);
std::unique_ptr<Statistic> MakeFullestBin(size_t n, size_t bins);
std::unique_ptr<Statistic> MakeFullestRun(size_t n);

}  // namespace lockstep
