// A test for a shift in the mean of a few channels, anywhere in the stream.
//
// Hypothesis: over a recent window, some channels' standardised sums x are signals. The statistic
// adds up how far x² passes a cut, at cuts that suit one, a few and many signals, and has a known
// null distribution. The scale-mixture rule then names the channels. With a learned baseline each
// channel's sum is scaled by the spread that its windows of that length really have.
#include <algorithm>
#include <cmath>

#include "service/baseline/row_ring.h"
#include "service/detect/detector.h"
#include "service/detect/kernels.h"
#include "service/stats/excess_tail.h"
#include "service/stats/horseshoe.h"
#include "service/stats/row_kernels.h"

namespace lockstep {
namespace {

// How many channels pass each cut by chance.
constexpr std::array<double, 3> kExpectedPastCut = {0.1, 4, 32};
constexpr float kMemoryRows = 4096;
// A window's spread is judged from at least this many of its lengths, and remembered for more.
constexpr float kFewestLengths = 3;
constexpr float kFewestRememberedLengths = 16;
// Running totals return to 0 this often, so that floats keep their digits.
constexpr uint64_t kRebaseEvery = 1024;

// In blocks. Each time scale starts where the one below it ends.
std::vector<uint32_t> WindowLengths(uint32_t block_rows) {
  if (block_rows == 1) return {1, 2, 4, 6};
  if (block_rows <= 4) return {2, 3, 4, 6, 8, 12, 16};
  return {3, 4, 6, 8, 12};
}

class ShiftDetector final : public Detector {
 public:
  explicit ShiftDetector(const DetectorSetup& setup)
      : channels_(setup.channels),
        learned_(setup.learned),
        block_rows_(static_cast<float>(setup.block_rows)),
        lengths_(WindowLengths(setup.block_rows)),
        sums_(lengths_.back() + 1, channels_, 0),
        counts_(sums_),
        variances_(lengths_.size(), Floats(Padded(channels_), 1)) {
    cuts_.fill(std::numeric_limits<float>::infinity());
    for (const double expected : kExpectedPastCut) {
      if (expected > static_cast<double>(channels_) / 6) break;
      tails_.emplace_back(channels_, expected);
      cuts_[tails_.size() - 1] = tails_.back().squared_cut();
    }
    log_tests_ = std::log(static_cast<float>(lengths_.size() * tails_.size()));
  }

  float Update(const float* row) override {
    if (++updates_ % kRebaseEvery == 0) Rebase();
    const size_t width = sums_.width();
    for (RowRing* totals : {&sums_, &counts_}) {
      float* next = totals->Advance();
      std::copy_n((*totals)[1], width, next);
    }
    AddPresent(row, width, sums_[0], counts_[0]);
    if (lived_ > 0 || std::any_of(row, row + channels_, [](float z) { return !std::isnan(z); })) {
      ++lived_;
    }

    float highest = 0;
    for (size_t window = 0; window < lengths_.size(); ++window) {
      const Cuts excesses =
          SumExcesses(Totals(window), width, cuts_, Trust(window), variances_[window].data());
      if (learned_ && Lived() < kFewestLengths * static_cast<float>(lengths_[window])) continue;
      for (size_t cut = 0; cut < tails_.size(); ++cut) {
        const float surprise = tails_[cut].Surprise(excesses[cut]);
        if (surprise <= highest) continue;
        highest = surprise;
        best_window_ = window;
        best_cut_ = cut;
      }
    }
    return highest - log_tests_;
  }

  Finding Locate(const float* /*row*/) const override {
    const WindowTotals totals = Totals(best_window_);
    const WindowVariance trust = Trust(best_window_);
    std::vector<float> scores(channels_);
    for (size_t i = 0; i < channels_; ++i) {
      const float count = totals.counts[i] - totals.earlier_counts[i];
      if (count == 0) continue;
      scores[i] = (totals.sums[i] - totals.earlier_sums[i]) /
                  std::sqrt(count * trust.Trusted(variances_[best_window_][i]));
    }
    Finding finding{.pattern = v1::PATTERN_SHIFT,
                    .rows = lengths_[best_window_] * static_cast<uint32_t>(block_rows_)};
    // Many small shifts can add up to an alarm with no channel a signal by itself.
    const HorseshoeRule& rule = HorseshoeRule::Near(CountTau(scores));
    const float largest = std::abs(std::ranges::max(scores, {}, [](float x) { return x * x; }));
    const float enough = rule.IsSignal(largest) ? largest : std::min(largest, std::sqrt(cuts_[best_cut_]));
    for (uint32_t i = 0; i < channels_; ++i) {
      if (std::abs(scores[i]) >= enough || rule.IsSignal(scores[i])) {
        finding.seed.push_back({i, std::copysign(1.F, scores[i])});
      }
    }
    return finding;
  }

  void Forget(std::span<const uint32_t> channels) override {
    for (const uint32_t channel : channels) {
      sums_.Fill(channel, 0);
      counts_.Fill(channel, 0);
    }
  }

  void Persist(Archive& archive) override {
    archive.Version("shift detector", 1);
    archive(updates_, lived_, sums_, counts_, variances_);
  }

 private:
  float Lived() const { return static_cast<float>(lived_); }

  WindowTotals Totals(size_t window) const {
    return {sums_[0], counts_[0], sums_[lengths_[window]], counts_[lengths_[window]]};
  }

  WindowVariance Trust(size_t window) const {
    if (!learned_) return {.floor = 1};
    const auto length = static_cast<float>(lengths_[window]);
    const float memory = std::max(kMemoryRows / block_rows_, kFewestRememberedLengths * length);
    const float seen = std::min(Lived(), memory) + length;
    // The floor allows for the error in the baseline's own mean.
    return {.floor = 1 + length / seen,
            .uncertainty = std::sqrt(4 * length / (3 * seen)),
            .rate = 1 / seen};
  }

  void Rebase() {
    for (RowRing* totals : {&sums_, &counts_}) {
      for (size_t age = totals->rows(); age-- > 0;) {
        float* row = (*totals)[age];
        std::transform(row, row + channels_, (*totals)[0], row, std::minus());
      }
    }
  }

  size_t channels_;
  bool learned_;
  float block_rows_;
  std::vector<uint32_t> lengths_;
  std::vector<ExcessTail> tails_;
  Cuts cuts_{};
  float log_tests_ = 0;
  uint64_t updates_ = 0;
  uint64_t lived_ = 0;  // updates since the first residual
  RowRing sums_;        // running totals, now and at each earlier block
  RowRing counts_;
  std::vector<Floats> variances_;  // per window
  size_t best_window_ = 0;
  size_t best_cut_ = 0;
};

}  // namespace

std::unique_ptr<Detector> MakeShiftDetector(const DetectorSetup& setup) {
  return std::make_unique<ShiftDetector>(setup);
}

}  // namespace lockstep
