// The goodness-of-fit statistics: piles in the histogram of Φ(x).
#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "service/stats/dyadic_sums.h"
#include "service/stats/histogram.h"
#include "service/stats/normal.h"
#include "service/stats/row_kernels.h"
#include "service/stats/statistic.h"

namespace lockstep {
namespace {

// The largest of 1, 0.1, ..., 1e-6 that every value is a multiple of; otherwise 0.
double RoundingUnit(std::span<const double> x) {
  for (const double per_unit : {1.0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6}) {
    const auto is_whole = [per_unit](double value) {
      return std::abs(value * per_unit - std::rint(value * per_unit)) < 1e-3;
    };
    if (std::ranges::all_of(x, is_whole)) return 1 / per_unit;
  }
  return 0;
}

class BinStatistic : public Statistic {
 public:
  BinStatistic(size_t n, size_t bins) : bins_(static_cast<double>(bins)), bin_of_(n) {}

  Indices Maximiser(std::span<const double> /*x*/) const final {
    Indices members;
    for (size_t i = 0; i < bin_of_.size(); ++i) {
      if (bin_of_[i] >= fullest_.begin && bin_of_[i] < fullest_.end) members.push_back(i);
    }
    return members;
  }

  double AdoptRounding(std::span<const double> x) final { return unit_ = RoundingUnit(x); }

 protected:
  // FindBins works in floats, which cannot keep a hundred thousand bins equally wide.
  const Indices& Bin(std::span<const double> x) {
    for (size_t i = 0; i < x.size(); ++i) {
      const double value = unit_ > 0 ? std::rint(x[i] / unit_) * unit_ : x[i];
      bin_of_[i] = static_cast<uint32_t>(std::min(NormalTail(-value) * bins_, bins_ - 1));
    }
    return bin_of_;
  }

  // Noise puts `count` values in a given run of bins with a chance of at most exp(-evidence).
  double Evidence(double count, double run) const {
    constexpr double kHighestDensity = kMeanAbsNormal / 2;
    return ExcessCountEvidence(count, size() * (run / bins_ + unit_ * kHighestDensity));
  }

  double size() const { return static_cast<double>(bin_of_.size()); }
  double bins() const { return bins_; }
  void set_fullest(Interval run) { fullest_ = run; }

 private:
  double bins_;
  double unit_ = 0;
  Indices bin_of_;
  Interval fullest_;
};

class FullestBin final : public BinStatistic {
 public:
  FullestBin(size_t n, size_t bins) : BinStatistic(n, bins), counts_(bins) {}

  double Measure(std::span<const double> x) override {
    const Indices& filled = Bin(x);
    uint32_t most = 0;
    for (const uint32_t bin : filled) {
      if (++counts_[bin] <= most) continue;
      ++most;
      set_fullest({bin, bin + 1});
    }
    for (const uint32_t bin : filled) counts_[bin] = 0;
    return most;
  }

  double TailBound(double value) const override { return bins() * std::exp(-Evidence(value, 1)); }

  // Proposition 3.5.
  std::optional<double> PaperThreshold() const override {
    return size() / bins() + std::sqrt(3 * size() * std::log(bins()) / bins());
  }

  size_t steps() const override { return 3 * static_cast<size_t>(size()); }

 private:
  Indices counts_;
};

class FullestRun final : public BinStatistic {
 public:
  FullestRun(size_t n, size_t bins)
      : BinStatistic(n, bins),
        runs_(bins, bins / 4),
        counts_(runs_.MakeValues()),
        run_counts_(runs_.MakeSums()) {}

  double Measure(std::span<const double> x) override {
    std::ranges::fill(counts_, 0);
    for (const uint32_t bin : Bin(x)) ++counts_[bin];
    runs_.Sum(counts_, run_counts_);
    double most = -std::numeric_limits<double>::infinity();
    size_t first = 0;
    float best_count = 0;
    for (const DyadicSums::Scale& scale : runs_.scales()) {
      const float count = MaxOf(&run_counts_[scale.first], scale.count);
      const double score = Evidence(count, scale.blocks << scale.level) - std::log(scale.count);
      if (score <= most) continue;
      most = score;
      first = scale.first;
      best_count = count;
    }
    while (run_counts_[first] != best_count) ++first;
    set_fullest(runs_.intervals()[first]);
    return most;
  }

  double TailBound(double value) const override {
    return static_cast<double>(runs_.scales().size()) * std::exp(-value);
  }

  size_t steps() const override { return static_cast<size_t>(3 * size() + bins() / 8); }

 private:
  DyadicSums runs_;
  Floats counts_;
  Floats run_counts_;
};

}  // namespace

std::unique_ptr<Statistic> MakeFullestBin(size_t n, size_t bins) {
  return std::make_unique<FullestBin>(n, bins);
}

// A few nearly equal values stand out only in bins that are mostly empty.
std::unique_ptr<Statistic> MakeFullestRun(size_t n) {
  return std::make_unique<FullestRun>(n, std::min<size_t>(std::bit_ceil(16 * n), 1 << 19));
}

}  // namespace lockstep
