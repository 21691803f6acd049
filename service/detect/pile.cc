// The goodness-of-fit test on histograms of Φ(z).
//
// Hypothesis: some channels, in any order, have nearly the same residual. If they share a factor,
// their pile lands somewhere new on each row, so each row's own histogram is tested. If they are
// frozen or clipped, it stays put, and the histogram of a block of rows shows it. Each test's
// p-values feed a CUSUM.
#include <algorithm>
#include <bit>
#include <cmath>

#include "service/base/fields.h"
#include "service/detect/detector.h"
#include "service/stats/histogram.h"
#include "service/stats/normal.h"
#include "service/stats/row_kernels.h"

namespace lockstep {
namespace {

constexpr uint32_t kFewestBins = 64;
constexpr uint32_t kPooledRows = 16;
// A p-value p becomes the likelihood ratio κ p^(κ-1).
constexpr double kKappa = 0.2;
// Such a CUSUM passes h at most once in e^h / kCrossingRate steps.
constexpr double kCrossingRate = 0.1;
constexpr double kMemorySteps = 1000;
constexpr double kFewestSteps = 4;

// A CUSUM of surprises, which have a mean of at most 1 unless piles are usual in this stream.
struct SurpriseCusum {
  double total = 0;
  double usual_surprise = 0;
  double steps = 0;

  void Add(double surprise, bool learned) {
    const double scale = std::max(2 * usual_surprise, 1.0);
    if (learned) {
      steps = std::min(steps + 1, kMemorySteps);
      const double limit = steps <= kFewestSteps ? surprise : 4 * scale;
      usual_surprise += (std::min(surprise, limit) - usual_surprise) / steps;
      if (steps <= kFewestSteps) return;
    }
    total = std::max(total + std::log(kKappa) + (1 - kKappa) * surprise / scale, 0.0);
  }

  LOCKSTEP_FIELDS(SurpriseCusum, total, usual_surprise, steps)
};

class PileDetector final : public SetDetector {
 public:
  explicit PileDetector(const DetectorSetup& setup)
      : SetDetector(setup),
        channels_(setup.channels),
        learned_(setup.learned),
        bins_(std::max<uint32_t>(std::bit_floor(channels_) / 2, kFewestBins)),
        indices_(Padded(channels_)),
        row_test_(bins_),
        pooled_test_(bins_),
        row_counts_(row_test_.MakeCounts()),
        pooled_counts_(row_counts_) {}

  float Score(const float* row) override {
    // Learned residuals are seldom exact enough to pile up, so there every other row will do until
    // something shows.
    if (!learned_ || ++rows_ % 2 == 0 || moving_.total > 0) Test(row);
    const double tests = 2;
    return static_cast<float>(std::max(moving_.total, still_.total) -
                              std::log(kCrossingRate * tests));
  }

  Finding Locate(const float* row) const override {
    const bool moving = moving_.total >= still_.total;
    const Interval bins = moving ? row_test_.Fullest() : still_bins_;
    const float low = Edge(bins.begin);
    const float high = Edge(bins.end);
    const float centre = (low + high) / 2;
    Finding finding{.pattern = v1::PATTERN_PILE,
                    .rows = moving ? 0 : kPooledRows,
                    .pile_centre = moving ? kMissing : centre,
                    .pile_reach = high - low};
    for (uint32_t i = 0; i < channels_; ++i) {
      if (std::abs(row[i] - centre) <= finding.pile_reach) finding.seed.push_back({i, 1});
    }
    return finding;
  }

  // A histogram does not say whose values it holds.
  void Forget(std::span<const uint32_t> /*channels*/) override {
    moving_.total = 0;
    still_.total = 0;
    ClearPool();
  }

  void Persist(Archive& archive) override {
    archive.Version("pile detector", 1);
    archive("rows", rows_)("moving", moving_)("still", still_);
    if (archive.map() != nullptr) return Forget({});  // the bins may have changed
    archive("still_bins", still_bins_)("pooled_counts", pooled_counts_)(
        "pooled_rows", pooled_rows_)("pooled_values", pooled_values_);
  }

 private:
  void Test(const float* row) {
    const size_t present = FindBins(row, indices_.size(), bins_, indices_.data());
    if (present == 0) return;
    std::ranges::fill(row_counts_, 0.F);
    for (size_t i = 0; i < channels_; ++i) ++row_counts_[indices_[i]];
    // The outermost bins are endless, so values in them need not be close at all.
    row_counts_[0] = row_counts_[bins_ - 1] = row_counts_[bins_] = 0;
    moving_.Add(row_test_.Surprise(row_counts_, static_cast<double>(present)), learned_);
    Pool(present);
  }

  void Pool(size_t present) {
    Add(pooled_counts_.data(), row_counts_.data(), bins_, pooled_counts_.data());
    pooled_values_ += static_cast<double>(present);
    if (++pooled_rows_ < kPooledRows) return;
    still_.Add(pooled_test_.Surprise(pooled_counts_, pooled_values_), learned_);
    if (still_.total > 0) still_bins_ = pooled_test_.Fullest();
    ClearPool();
  }

  void ClearPool() {
    std::ranges::fill(pooled_counts_, 0.F);
    pooled_rows_ = 0;
    pooled_values_ = 0;
  }

  // The residual at which a bin starts. The outer bins are given a finite width.
  float Edge(uint32_t bin) const {
    const double inside = std::clamp<double>(bin, 0.01, bins_ - 0.01);
    return static_cast<float>(-NormalScore(inside / bins_));
  }

  size_t channels_;
  bool learned_;
  uint32_t bins_;
  std::vector<int32_t> indices_;
  FullestBins row_test_;
  FullestBins pooled_test_;
  Floats row_counts_;
  Floats pooled_counts_;
  uint64_t rows_ = 0;
  uint64_t pooled_rows_ = 0;
  double pooled_values_ = 0;
  SurpriseCusum moving_;
  SurpriseCusum still_;
  Interval still_bins_;
};

}  // namespace

std::unique_ptr<Detector> MakePileDetector(const DetectorSetup& setup) {
  return std::make_unique<PileDetector>(setup);
}

}  // namespace lockstep
