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
constexpr uint32_t kMatureSampling = 4;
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
        blocks_(Padded(dyadic_.intervals().size()) / kLanes),
        usual_(blocks_.size()) {
    SetPriors();
    std::ranges::transform(dyadic_.intervals(), counts_.begin(), &Interval::size);
  }

  float Update(const float* row) override {
    const float limit = learned_ ? kLargestLearnedResidual : kLargestScaledValue;
    const bool complete =
        SplitMissing(row, Padded(channels_), limit, values_.data(), present_.data()) == channels_;
    const bool same_counts = complete && was_complete_;
    was_complete_ = complete;
    if (!same_counts) dyadic_.Sum(present_, counts_);
    dyadic_.Sum(values_, sums_);
    if (learned_) {
      const bool learn =
          ++steady_rows_ < kMatureRows || IsSampled(steady_rows_, kMatureSampling) || !same_counts;
      return (learn ? UpdateLearnedIntervals(blocks_, usual_.data(), sums_.data(), counts_.data())
                    : UpdateSteadyIntervals(blocks_, sums_.data())) -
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
    const float correlation = usual_[best / kLanes].correlation[best % kLanes];
    Finding finding{.pattern = v1::PATTERN_TOGETHER,
                    .usual_correlation = std::max(correlation, 0.F)};
    const Interval interval = dyadic_.intervals()[best];
    for (uint32_t channel = interval.begin; channel < interval.end; ++channel) {
      finding.seed.push_back({channel, 1});
    }
    return finding;
  }

  void Forget(std::span<const uint32_t> channels) override {
    CountIn(channels);
    for (size_t i = 0; i < dyadic_.intervals().size(); ++i) {
      if (sums_[i] == 0) continue;
      IntervalBlock& block = blocks_[i / kLanes];
      for (Lanes& evidence : block.evidence) evidence[i % kLanes] = block.prior[i % kLanes];
    }
  }

  void Relearn(std::span<const uint32_t> channels) override {
    steady_rows_ = 0;
    CountIn(channels);
    for (size_t i = 0; i < dyadic_.intervals().size(); ++i) {
      // A few channels hardly change the variance of a long interval.
      const auto size = static_cast<float>(dyadic_.intervals()[i].size());
      if (sums_[i] * (sums_[i] - 1) >= size / 2) usual_[i / kLanes].rows[i % kLanes] = 0;
    }
  }

  void Renew() override {
    steady_rows_ = 0;
    for (UsualBlock& block : usual_) {
      for (float& rows : block.rows) rows = std::min(rows, kFewestIntervalRows);
    }
  }

  void Persist(Archive& archive) override {
    archive.Version("local-sum detector", 1);
    std::vector<Interval> intervals = dyadic_.intervals();
    archive.Resized(intervals);
    if (archive.map() == nullptr) {
      archive.Require(intervals == dyadic_.intervals());
      return archive(blocks_, usual_, steady_rows_, was_complete_);
    }
    std::vector<IntervalBlock> blocks(Padded(intervals.size()) / kLanes);
    std::vector<UsualBlock> usual(blocks.size());
    archive(blocks, usual);
    for (const IntervalMatch& match :
         MatchIntervals(intervals, dyadic_.intervals(), *archive.map())) {
      Inherit(match, blocks[match.from / kLanes], usual[match.from / kLanes]);
    }
  }

 private:
  // Leaves in sums_ how many of the channels each interval holds.
  void CountIn(std::span<const uint32_t> channels) {
    std::ranges::fill(values_, 0.F);
    for (const uint32_t channel : channels) values_[channel] = 1;
    dyadic_.Sum(values_, sums_);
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

  size_t channels_;
  bool learned_;
  uint64_t steady_rows_ = 0;  // since any interval had to start learning
  DyadicSums dyadic_;
  Floats values_;
  Floats present_;
  Floats sums_;
  Floats counts_;
  Floats squares_;
  bool was_complete_ = true;  // so that counts_ holds the intervals' full lengths
  std::vector<IntervalBlock> blocks_;
  std::vector<UsualBlock> usual_;
};

}  // namespace

std::unique_ptr<Detector> MakeLocalSumDetector(const DetectorSetup& setup) {
  return std::make_unique<LocalSumDetector>(setup);
}

}  // namespace lockstep
