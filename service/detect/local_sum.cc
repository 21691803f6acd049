// The localized squared-sum test, accumulated over rows.
//
// Hypothesis: the channels of one interval or group have gained a common factor. The factor is
// drawn afresh on each row, so it shows as extra variance in their sum, and each interval keeps a
// CUSUM of that variance's log-likelihood ratio. An interval is judged against its own usual
// variance, so channels that always move together raise nothing.
#include <algorithm>
#include <cmath>

#include "service/baseline/sampling.h"
#include "service/baseline/transform.h"
#include "service/detect/detector.h"
#include "service/detect/interval_kernel.h"
#include "service/detect/interval_match.h"
#include "service/stats/row_kernels.h"

namespace lockstep {
namespace {

// A CUSUM of these ratios passes h about once in e^h / this many rows (Siegmund's I ν²).
constexpr float kLearnedCrossingRate = 0.04F;
constexpr float kStandardCrossingRate = 0.075F;
// The groups that users name get this share of the prior.
constexpr double kGroupShare = 0.3;
constexpr uint64_t kMatureRows = 2048;
constexpr uint32_t kMatureSampling = 3;
constexpr float kNoPrior = -1e30F;

// With a learned baseline, one channel's outlier must not pass for its neighbours' correlation.
constexpr float kLargestLearnedResidual = 2.5F;

// The whole stream, then the groups that add something to it.
std::vector<Interval> NamedIntervals(const DetectorSetup& setup) {
  std::vector<Interval> named = {{0, static_cast<uint32_t>(setup.channels)}};
  for (const Interval group : setup.groups) {
    if (group.size() > 1 && group.size() < setup.channels && group != named.back()) {
      named.push_back(group);
    }
  }
  return named;
}

class LocalSumDetector final : public Detector {
 public:
  explicit LocalSumDetector(const DetectorSetup& setup)
      : channels_(setup.channels),
        learned_(setup.learned),
        dyadic_(channels_, channels_ - 1, NamedIntervals(setup)),
        values_(dyadic_.MakeValues()),
        present_(dyadic_.MakeValues()),
        sums_(dyadic_.MakeSums()),
        counts_(dyadic_.MakeSums()),
        squares_(learned_ ? Floats() : dyadic_.MakeSums()),
        blocks_(Padded(dyadic_.intervals().size()) / kLanes) {
    SetPriors();
  }

  float Update(const float* row) override {
    const float limit = learned_ ? kLargestLearnedResidual : kLargestScaledValue;
    const bool complete =
        SplitMissing(row, Padded(channels_), limit, values_.data(), present_.data()) == channels_;
    if (!complete || !counts_complete_) dyadic_.Sum(present_, counts_);
    counts_complete_ = complete;
    dyadic_.Sum(values_, sums_);
    if (learned_) {
      const bool learn = ++steady_rows_ < kMatureRows || IsSampled(steady_rows_, kMatureSampling);
      return UpdateLearnedIntervals(blocks_, sums_.data(), counts_.data(), learn) -
             std::log(kLearnedCrossingRate);
    }
    Square(values_.data(), Padded(channels_));
    dyadic_.Sum(values_, squares_);
    return UpdateStandardIntervals(blocks_, sums_.data(), counts_.data(), squares_.data()) -
           std::log(kStandardCrossingRate);
  }

  Finding Locate(const float* /*row*/) const override {
    size_t best = 0;
    for (size_t i = 1; i < dyadic_.intervals().size(); ++i) {
      if (EvidenceOf(i) > EvidenceOf(best)) best = i;
    }
    const float correlation = blocks_[best / kLanes].correlation[best % kLanes];
    Finding finding{.pattern = v1::PATTERN_TOGETHER,
                    .usual_correlation = std::max(correlation, 0.F)};
    const Interval interval = dyadic_.intervals()[best];
    for (uint32_t channel = interval.begin; channel < interval.end; ++channel) {
      finding.seed.push_back({channel, 1});
    }
    return finding;
  }

  void Forget(std::span<const uint32_t> channels) override {
    ForEachTouched(channels,
                   [](IntervalBlock& block, size_t lane, float /*touched*/, float /*size*/) {
                     for (Lanes& evidence : block.evidence) evidence[lane] = block.prior[lane];
                   });
  }

  void Relearn(std::span<const uint32_t> channels) override {
    steady_rows_ = 0;
    // A few channels hardly change the variance of a long interval.
    ForEachTouched(channels, [](IntervalBlock& block, size_t lane, float touched, float size) {
      if (touched * (touched - 1) >= size / 2) block.rows[lane] = 0;
    });
  }

  void Persist(Archive& archive) override {
    archive.Version("local-sum detector", 1);
    archive(steady_rows_);
    std::vector<Interval> intervals = dyadic_.intervals();
    std::vector<IntervalBlock> blocks = blocks_;
    archive.Resized(intervals);
    archive.Resized(blocks);
    archive.Require(archive.map() != nullptr ||
                    (intervals == dyadic_.intervals() && blocks.size() == blocks_.size()));
    if (archive.map() != nullptr) {
      steady_rows_ = 0;
      Inherit(MatchIntervals(intervals, dyadic_.intervals(), *archive.map()), blocks);
    } else if (archive.restoring()) {
      blocks_ = std::move(blocks);
    }
  }

 private:
  void Inherit(std::span<const IntervalMatch> matches, std::span<const IntervalBlock> old_blocks) {
    for (const IntervalMatch& match : matches) {
      const IntervalBlock& old = old_blocks[match.from / kLanes];
      const size_t from = match.from % kLanes;
      IntervalBlock& block = blocks_[match.to / kLanes];
      const size_t lane = match.to % kLanes;
      block.correlation[lane] = old.correlation[from];
      // A near match is only a good start.
      block.rows[lane] =
          match.exact ? old.rows[from] : std::min(old.rows[from], kFewestIntervalRows);
      for (size_t ratio = 0; ratio < kVarianceRatios.size(); ++ratio) {
        block.evidence[ratio][lane] += old.evidence[ratio][from] - old.prior[from];
      }
    }
  }

  // Each length is as likely as any other, and so is the whole stream.
  void SetPriors() {
    for (IntervalBlock& block : blocks_) block.prior.fill(kNoPrior);
    const size_t groups = dyadic_.extra().size() - 1;
    const double per_length =
        (groups > 0 ? 1 - kGroupShare : 1) / static_cast<double>(dyadic_.scales().size() + 1);
    size_t next = 0;
    const auto assign = [&](size_t count, double share) {
      const auto prior =
          static_cast<float>(std::log(share / static_cast<double>(count * kVarianceRatios.size())));
      for (const size_t end = next + count; next < end; ++next) {
        blocks_[next / kLanes].prior[next % kLanes] = prior;
      }
    };
    for (const DyadicSums::Scale& scale : dyadic_.scales()) assign(scale.count, per_length);
    assign(1, per_length);
    if (groups > 0) assign(groups, kGroupShare);
    for (IntervalBlock& block : blocks_) block.evidence.fill(block.prior);
  }

  float EvidenceOf(size_t interval) const {
    const auto& evidence = blocks_[interval / kLanes].evidence;
    return std::max(evidence[0][interval % kLanes], evidence[1][interval % kLanes]);
  }

  // Visits each interval that holds any of the channels, with how many of them, and its size.
  template <typename Visit>
  void ForEachTouched(std::span<const uint32_t> channels, Visit visit) {
    std::ranges::fill(values_, 0.F);
    for (const uint32_t channel : channels) values_[channel] = 1;
    dyadic_.Sum(values_, sums_);
    for (size_t i = 0; i < dyadic_.intervals().size(); ++i) {
      if (sums_[i] == 0) continue;
      visit(blocks_[i / kLanes], i % kLanes, sums_[i],
            static_cast<float>(dyadic_.intervals()[i].size()));
    }
  }

  size_t channels_;
  bool learned_;
  uint64_t steady_rows_ = 0;  // since any interval had to start learning
  DyadicSums dyadic_;
  Floats values_;
  Floats present_;
  Floats sums_;
  Floats counts_;
  Floats squares_;
  bool counts_complete_ = false;  // counts_ holds the intervals' full lengths
  std::vector<IntervalBlock> blocks_;
};

}  // namespace

std::unique_ptr<Detector> MakeLocalSumDetector(const DetectorSetup& setup) {
  return std::make_unique<LocalSumDetector>(setup);
}

}  // namespace lockstep
