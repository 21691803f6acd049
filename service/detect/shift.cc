// A test for a shift in the mean of a few channels, anywhere in the stream.
//
// Hypothesis: over a recent window, some channels' standardised sums x are signals. The statistic
// adds up how far x² passes a cut, at cuts that suit one, a few and many signals, and has a known
// null distribution.  With a learned baseline each
// channel's sum is scaled by the spread that its windows of that length really have.
#include <algorithm>
#include <cmath>

#include "service/baseline/sampling.h"
#include "service/detect/detector.h"
#include "service/detect/usual_variance.h"
#include "service/detect/window_sums.h"
#include "service/stats/excess_tail.h"
#include "service/stats/row_kernels.h"

#include "service/stats/selection.h"

namespace lockstep {
namespace {

// How many channels pass each cut by chance.
constexpr std::array<double, 3> kExpectedPastCut = {0.1, 4, 32};
constexpr double kChanceShareOfSeed = 0.2;
constexpr float kMemoryRows = 4096;
// A window's spread is judged from at least this many of its lengths, and remembered for more.
constexpr uint64_t kFewestLengths = 3;
constexpr float kFewestRememberedLengths = 16;
// Neighbouring windows are so alike that learning from one in this many loses little.
constexpr uint32_t kYoungSampling = 3;
constexpr uint32_t kMatureSampling = 12;
constexpr uint64_t kMatureUpdates = 1024;

constexpr size_t kMostWindows = 7;

// In blocks, shortest first. Each time scale starts where the one below it ends.
std::vector<uint32_t> WindowLengths(uint32_t block_rows) {
  if (block_rows == 1) return {1, 2, 4, 6};
  if (block_rows <= 4) return {2, 4, 6, 8, 12, 16, 24};
  return {4, 6, 8, 12};
}

// The size down to which the scores past a cut are mostly signals. Among many channels, most that
// pass the lowest cut do so by chance.
float LeastLikelySignal(const Floats& scores, float squared_cut) {
  std::vector<double> sizes(scores.size());
  std::ranges::transform(scores, sizes.begin(), [](float score) { return std::abs(score); });
  return std::max(std::sqrt(squared_cut),
                  static_cast<float>(BenjaminiHochbergCut(std::move(sizes), kChanceShareOfSeed)));
}

class ShiftDetector final : public SetDetector {
 public:
  ShiftDetector(const DetectorSetup& setup, std::vector<uint32_t> lengths)
      : SetDetector(setup),
        channels_(setup.channels),
        learned_(setup.learned),
        block_rows_(static_cast<float>(setup.block_rows)),
        lengths_(std::move(lengths)),
        sums_(channels_, lengths_.back()),
        variances_(lengths_.size(), UsualVariance(channels_)),
        scores_(Padded(channels_)) {
    cuts_.fill(std::numeric_limits<float>::infinity());
    for (const double expected : kExpectedPastCut) {
      if (expected > static_cast<double>(channels_) / 6) break;
      tails_.emplace_back(channels_, expected);
      cuts_[tails_.size() - 1] = tails_.back().squared_cut();
    }
    // Long windows overlap their neighbours so much that they make fewer separate tests.
    float tests = 0;
    for (const uint32_t length : lengths_)
      tests += std::min(1.F, 2 / std::sqrt(static_cast<float>(length)));
    log_tests_ = std::log(tests * static_cast<float>(tails_.size()));
    for (size_t cut = 0; cut < tails_.size(); ++cut)
      ordinary_[cut] = tails_[cut].ExcessAt(log_tests_);
  }

  float Score(const float* row) override {
    sums_.Add(row);
    if (lived_ > 0 || CountMissing({row, channels_}) < channels_) ++lived_;
    const bool learns = learned_ && (lived_ < kMatureUpdates ? IsSampled(lived_, kYoungSampling)
                                                             : IsSampled(lived_, kMatureSampling));
    std::array<const float*, kMostWindows> precisions;
    size_t windows = 0;
    for (size_t window = 0; window < lengths_.size(); ++window) {
      const uint32_t length = lengths_[window];
      if (learns && lived_ >= length && (length > 1 || block_rows_ > 1)) Learn(window);
      if (!learned_ || lived_ >= kFewestLengths * length)
        precisions[windows++] = variances_[window].precisions();
    }
    std::array<WindowSums::Cuts, kMostWindows> excesses;
    sums_.SumExcesses(std::span(lengths_).first(windows), precisions.data(), cuts_,
                      excesses.data());
    float highest = 0;
    for (size_t cut = 0; cut < tails_.size(); ++cut) {
      size_t window = 0;
      float excess = 0;
      for (size_t other = 0; other < windows; ++other) {
        window = excesses[other][cut] > excess ? other : window;
        excess = std::max(excess, excesses[other][cut]);
      }
      if (excess <= ordinary_[cut]) continue;
      const float surprise = tails_[cut].Surprise(excess);
      if (surprise <= highest) continue;
      highest = surprise;
      best_window_ = window;
      best_cut_ = cut;
    }
    return highest - log_tests_;
  }

  // A large factor score takes all channels past the lowest cut at once.
  float AllowForFactor(float score, float variance) const override {
    return std::min(
        score,
        (score + static_cast<float>(channels_) * tails_.back().squared_cut() / 2) / variance);
  }

  Finding Locate(const float* /*row*/) const override {
    Floats scores(Padded(channels_));
    sums_.Standardise(lengths_[best_window_], scores.data());
    scores.resize(channels_);
    const float* precisions = variances_[best_window_].precisions();
    for (size_t i = 0; i < channels_; ++i) {
      scores[i] = std::isnan(scores[i]) ? 0 : scores[i] * std::sqrt(precisions[i]);
    }
    Finding finding{.pattern = v1::PATTERN_SHIFT,
                    .rows = lengths_[best_window_] * static_cast<uint32_t>(block_rows_)};
    // Many small shifts can add up to an alarm with no channel a signal by itself.
    const float largest = std::abs(std::ranges::max(scores, {}, [](float x) { return x * x; }));
    const float universal = std::sqrt(2 * std::log(static_cast<float>(channels_)));
    const float enough = largest > universal + 1
                             ? universal + 0.5F
                             : std::min(largest, LeastLikelySignal(scores, cuts_[best_cut_]));
    for (uint32_t i = 0; i < channels_; ++i) {
      if (std::abs(scores[i]) >= enough) {
        finding.seed.push_back({i, std::copysign(1.F, scores[i])});
      }
    }
    return finding;
  }

  void Forget(std::span<const uint32_t> channels) override {
    for (const uint32_t channel : channels) sums_.Forget(channel);
  }

  void Persist(Archive& archive) override {
    archive.Version("shift detector", 1);
    archive("lived", lived_)("sums", sums_)("variances", variances_);
  }

 private:
  uint32_t LearnEvery() const { return lived_ < kMatureUpdates ? kYoungSampling : kMatureSampling; }

  void Learn(size_t window) {
    const auto length = static_cast<float>(lengths_[window]);
    const auto every = static_cast<float>(LearnEvery());
    const float span = std::max(length, every);
    const float memory = std::max(kMemoryRows / block_rows_, kFewestRememberedLengths * span);
    const float seen = std::min(static_cast<float>(lived_), memory) + span;
    sums_.Standardise(lengths_[window], scores_.data());
    variances_[window].Learn(scores_.data(), every / seen, seen / span);
  }

  size_t channels_;
  bool learned_;
  float block_rows_;
  std::vector<uint32_t> lengths_;
  std::vector<ExcessTail> tails_;
  WindowSums::Cuts cuts_{};
  WindowSums::Cuts ordinary_{};  // the excesses below which the score is negative
  float log_tests_ = 0;
  uint64_t lived_ = 0;  // updates since the first residual
  WindowSums sums_;
  std::vector<UsualVariance> variances_;  // per window
  Floats scores_;
  size_t best_window_ = 0;
  size_t best_cut_ = 0;
};

}  // namespace

std::unique_ptr<Detector> MakeShiftDetector(const DetectorSetup& setup) {
  return std::make_unique<ShiftDetector>(setup, WindowLengths(setup.block_rows));
}

}  // namespace lockstep
