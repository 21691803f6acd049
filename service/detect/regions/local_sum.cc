// The localized squared-sum test, accumulated over rows.
//
// Hypothesis: the channels of one interval, group, set or box have gained a common factor. The
// factor is drawn afresh on each row, so it shows as extra variance in their sum, and each region
// keeps a CUSUM of that variance's log-likelihood ratio. A region is judged against its own usual
// variance, so channels that always move together raise nothing.
#include <algorithm>
#include <cmath>
#include <cstring>

#include "service/baseline/sampling.h"
#include "service/baseline/transform.h"
#include "service/detect/detector.h"
#include "service/detect/regions/interval_kernel.h"
#include "service/detect/regions/regions.h"
#include "service/stats/row_kernels.h"

namespace lockstep {
namespace {

// A CUSUM of these ratios passes h about once in e^h / this many rows (Siegmund's I ν²).
constexpr float kLearnedCrossingRate = 0.04F;
constexpr float kStandardCrossingRate = 0.075F;
constexpr uint64_t kMatureRows = 2048;
constexpr uint32_t kIntervalSampling = 4;
// An interval that has started afresh learns from every row for so many ticks.
constexpr uint8_t kRelearningTicks = 8;
constexpr uint64_t kTickRows = 32;
constexpr float kNoPrior = -1e30F;

// With a learned baseline, one channel's outlier must not pass for its neighbours' correlation.
constexpr float kLargestLearnedResidual = 2.5F;

size_t CountRegions(const Regions& regions) {
  size_t count = 0;
  for (const Regions::Kind& kind : regions.Kinds()) count += kind.count;
  return count;
}

class LocalSumDetector final : public SetDetector {
 public:
  LocalSumDetector(const DetectorSetup& setup, std::unique_ptr<Regions> regions)
      : SetDetector(setup),
        channels_(setup.channels),
        learned_(setup.learned),
        regions_(std::move(regions)),
        count_(CountRegions(*regions_)),
        values_(Padded(count_ > 0 ? channels_ : 0) + 2 * kLanes),
        present_(values_),
        was_present_(values_),
        sums_(Padded(count_) + 2 * kLanes),
        counts_(sums_),
        squares_(learned_ ? Floats() : sums_),
        blocks_(Padded(count_) / kLanes),
        usual_(blocks_.size()),
        relearning_(blocks_.size()) {
    SetPriors();
  }

  bool HasWork() const override { return count_ > 0 && channels_ > 1; }

  float Score(const float* row) override {
    const float limit = learned_ ? kLargestLearnedResidual : kLargestScaledValue;
    std::swap(present_, was_present_);
    SplitMissing(row, Padded(channels_), limit, values_.data(), present_.data());
    const bool same_counts =
        std::memcmp(present_.data(), was_present_.data(), channels_ * sizeof(float)) == 0;
    if (!same_counts) regions_->Sum(present_, counts_);
    regions_->Sum(values_, sums_);
    if (learned_) {
      const bool all = ++rows_ < kMatureRows || IsSampled(rows_, kIntervalSampling) || !same_counts;
      if (rows_ % kTickRows == 0) {
        for (uint8_t& ticks : relearning_) ticks -= ticks > 0 ? 1 : 0;
      }
      return UpdateLearnedIntervals(blocks_, usual_.data(), sums_.data(), counts_.data(),
                                    all ? nullptr : relearning_.data()) -
             std::log(kLearnedCrossingRate);
    }
    Square(values_.data(), Padded(channels_));
    regions_->Sum(values_, squares_);
    return UpdateStandardIntervals(blocks_, sums_.data(), counts_.data(), squares_.data()) -
           std::log(kStandardCrossingRate);
  }

  Finding Locate(const float* /*row*/) const override {
    size_t best = 0;
    for (size_t i = 1; i < count_; ++i) {
      if (EvidenceOf(i) > EvidenceOf(best)) best = i;
    }
    const float correlation = usual_[best / kLanes].correlation[best % kLanes];
    Finding finding{.pattern = v1::PATTERN_TOGETHER,
                    .usual_correlation = std::max(correlation, 0.F)};
    for (const uint32_t channel : regions_->Members(best)) finding.seed.push_back({channel, 1});
    return finding;
  }

  void Forget(std::span<const uint32_t> channels) override {
    CountIn(channels);
    for (size_t i = 0; i < count_; ++i) {
      if (sums_[i] == 0) continue;
      IntervalBlock& block = blocks_[i / kLanes];
      for (Lanes& evidence : block.evidence) evidence[i % kLanes] = block.prior[i % kLanes];
    }
  }

  void Relearn(std::span<const uint32_t> channels) override {
    if (count_ == 0 || channels.empty()) return;
    const Floats sizes = Sizes();
    CountIn(channels);
    for (size_t i = 0; i < count_; ++i) {
      // A few channels hardly change the variance of a long interval.
      if (sums_[i] * (sums_[i] - 1) < sizes[i] / 2) continue;
      usual_[i / kLanes].rows[i % kLanes] = 0;
      relearning_[i / kLanes] = kRelearningTicks;
    }
  }

  void Persist(Archive& archive) override {
    archive.Version("local-sum detector", 1);
    const std::vector<IntervalMatch> matches = regions_->Persist(archive);
    if (archive.map() == nullptr) {
      archive("blocks", blocks_)("usual", usual_)("steady_rows", rows_);
      if (archive.Has("relearning")) archive("relearning", relearning_);
      if (archive.Has("present")) archive("present", present_);
      if (archive.restoring() && count_ > 0) regions_->Sum(present_, counts_);
      return;
    }
    const auto blocks = archive.Take<IntervalBlock>("blocks");
    const auto usual = archive.Take<UsualBlock>("usual");
    for (const IntervalMatch& match : matches) {
      Inherit(match, blocks[match.from / kLanes], usual[match.from / kLanes]);
    }
  }

 private:
  Floats Sizes() {
    Floats sizes(sums_.size());
    std::fill_n(values_.begin(), channels_, 1.F);
    regions_->Sum(values_, sizes);
    return sizes;
  }

  // Leaves in sums_ how many of the channels each interval holds.
  void CountIn(std::span<const uint32_t> channels) {
    if (count_ == 0) return;
    std::ranges::fill(values_, 0.F);
    for (const uint32_t channel : channels) values_[channel] = 1;
    regions_->Sum(values_, sums_);
  }

  void Inherit(IntervalMatch match, const IntervalBlock& old, const UsualBlock& old_usual) {
    const size_t from = match.from % kLanes;
    const size_t to = match.to % kLanes;
    UsualBlock& usual = usual_[match.to / kLanes];
    usual.correlation[to] = old_usual.correlation[from];
    // A near match is only a good start.
    usual.rows[to] =
        std::min(old_usual.rows[from], match.exact ? kIntervalMemoryRows : kFewestIntervalRows);
    for (size_t ratio = 0; ratio < kVarianceRatios.size(); ++ratio) {
      blocks_[match.to / kLanes].evidence[ratio][to] += old.evidence[ratio][from] - old.prior[from];
    }
  }

  void SetPriors() {
    for (IntervalBlock& block : blocks_) block.prior.fill(kNoPrior);
    size_t next = 0;
    for (const auto& [count, share] : regions_->Kinds()) {
      const auto prior =
          static_cast<float>(std::log(share / static_cast<double>(count * kVarianceRatios.size())));
      for (const size_t end = next + count; next < end; ++next)
        blocks_[next / kLanes].prior[next % kLanes] = prior;
    }
    for (IntervalBlock& block : blocks_) block.evidence.fill(block.prior);
  }

  float EvidenceOf(size_t interval) const {
    const auto& evidence = blocks_[interval / kLanes].evidence;
    return std::max(evidence[0][interval % kLanes], evidence[1][interval % kLanes]);
  }

  size_t channels_;
  bool learned_;
  uint64_t rows_ = 0;  // since the intervals started learning
  std::unique_ptr<Regions> regions_;
  size_t count_;
  Floats values_;
  Floats present_;  // on the last row, which counts_ holds the sums of
  Floats was_present_;
  Floats sums_;
  Floats counts_;
  Floats squares_;

  std::vector<IntervalBlock> blocks_;
  std::vector<UsualBlock> usual_;
  std::vector<uint8_t> relearning_;  // per block, the ticks that are left
};

}  // namespace

std::unique_ptr<Detector> MakeLocalSumDetector(const DetectorSetup& setup) {
  return std::make_unique<LocalSumDetector>(setup, MakeIntervalRegions(setup.arrangement));
}

std::unique_ptr<Detector> MakeSetSumDetector(const DetectorSetup& setup) {
  return std::make_unique<LocalSumDetector>(setup, MakeSetRegions(setup.arrangement));
}

std::unique_ptr<Detector> MakeBoxSumDetector(const DetectorSetup& setup) {
  return std::make_unique<LocalSumDetector>(setup, MakeBoxRegions(setup.arrangement));
}

}  // namespace lockstep
