// The GLRT over sets of channels in any order, with any signs.
//
// Hypothesis: over the latest rows, some k channels have had one correlation. Candidates come from
// sparse factors, and for a lone pair, which no factor shows, from matching the channels' signs.
// A candidate's log-likelihood ratio is charged for the number of sets like it that the search
// might have found. The test is free of scale, so volatility does not trip it.
#include <algorithm>
#include <bit>
#include <cmath>

#include "service/baseline/row_ring.h"
#include "service/detect/detector.h"
#include "service/detect/sparse_factors.h"
#include "service/stats/combinations.h"
#include "service/stats/row_kernels.h"

namespace lockstep {
namespace {

// Among more channels a set takes longer to show, so the search looks further back and less often.
constexpr size_t kFewChannels = 160;
constexpr size_t kShortWindow = 32;
constexpr size_t kSlowSearchEvery = 16;

constexpr std::array<uint32_t, 9> kSizes = {2, 3, 4, 6, 8, 12, 16, 24, 32};
// The rows tested, in quarters of the window.
constexpr std::array<size_t, 6> kQuarters = {2, 3, 4, 5, 6, 8};
constexpr size_t kLongestHistory = 2 * SparseFactors::kLongestWindow;
constexpr float kLargestValue = 3.5F;
// Of 32 signs, the most that may differ in a pair worth testing.
constexpr int kMostDifferentSigns = 6;

// Lengths, sizes and searches overlap so much that a search counts as this many tests.
constexpr float kTestsPerSearch = 2;
// The search cannot reach the best of all large sets, and on noise gets less than this share of the
// way there. The shares come from simulation.
constexpr uint32_t kLargeSet = 12;
constexpr float kShortWindowReach = 0.7F;
constexpr float kLongWindowReach = 0.77F;

// The log-likelihood ratio of equal correlation, where the set's sum has `ratio` times the variance
// that independent channels would give it.
float CorrelationLogRatio(float ratio, float size, float rows) {
  ratio = std::clamp(ratio, 1.F, size * 0.9999F);
  return -(rows - 2) / 2 * (std::log(ratio) + (size - 1) * std::log((size - ratio) / (size - 1)));
}

class ScatteredDetector final : public Detector {
 public:
  explicit ScatteredDetector(const DetectorSetup& setup)
      : channels_(setup.channels),
        window_(channels_ <= kFewChannels ? kShortWindow : SparseFactors::kLongestWindow),
        every_(channels_ <= kFewChannels ? kFour : kSlowSearchEvery),
        // The spare lanes keep a channel's values out of one cache set.
        history_(2 * window_, channels_ + kLanes, 0),
        usual_(Padded(channels_)),
        scratch_(usual_),
        signs_(Padded(channels_)),
        buckets_(4 * std::bit_ceil(channels_)),
        factors_(channels_, window_) {
    for (size_t i = 0; i < kSizes.size() && kSizes[i] <= channels_; ++i) {
      log_sets_[i] = static_cast<float>(LogChoose(channels_, kSizes[i]));
    }
  }

  bool HasWork() const override { return channels_ > 2; }

  float Update(const float* row) override {
    const size_t width = Padded(channels_);
    if (has_usual_) Add(row, usual_.data(), width, scratch_.data());
    float* newest = history_.Advance();
    SplitMissing(has_usual_ ? scratch_.data() : row, width, kLargestValue, newest, scratch_.data());
    PushSigns(newest, width, signs_.data());
    if (++rows_ % every_ == 0) Search();
    return best_score_ - std::log(kTestsPerSearch / static_cast<float>(every_));
  }

  Finding Locate(const float* /*row*/) const override {
    return {.pattern = v1::PATTERN_TOGETHER, .seed = best_, .rows = best_rows_};
  }

  void Forget(std::span<const uint32_t> channels) override {
    for (const uint32_t channel : channels) {
      history_.Fill(channel, 0);
      signs_[channel] = 0;
    }
    best_score_ = 0;
    stale_ = true;
  }

  // One of the channels stays in the search, to stand for them all.
  void Accustom(std::span<const uint32_t> channels) override {
    for (const uint32_t channel : channels.subspan(1)) usual_[channel] = kMissing;
    has_usual_ = true;
  }

  void Persist(Archive& archive) override {
    archive.Version("scattered detector", 1);
    archive(has_usual_);
    archive.PerChannel(usual_);
    if (archive.map() != nullptr) return;  // the window may have changed
    archive(rows_, stale_, best_score_, best_rows_, signs_, history_, factors_);
    archive.Channels(best_, channels_);
  }

 private:
  float Reach(size_t size) const {
    if (size < kLargeSet) return 1;
    return window_ == kShortWindow ? kShortWindowReach : kLongWindowReach;
  }

  void Search() {
    best_score_ = 0;
    const size_t first_new = (rows_ - every_) % window_;
    std::array<float*, SparseFactors::kLongestWindow> places{};
    for (size_t age = 0; age < window_; ++age) places[(rows_ - 1 - age) % window_] = history_[age];
    const auto rows = std::span(places).first(window_);
    if (std::exchange(stale_, false)) {
      factors_.Update(rows, 0, window_);
    } else {
      factors_.Update(rows, first_new, every_);
    }
    // Among few channels, any set worth finding also raises the leading eigenvalue.
    if (channels_ > kFewChannels || factors_.stands_out()) {
      TestLeaders(factors_.Loadings(rows));
    }
    if (rows_ % kSlowSearchEvery == 0) TestClosestPair();
  }

  void TestLeaders(const float* loadings) {
    const float mean_square =
        SumOfSquares(loadings, Padded(channels_)) / static_cast<float>(channels_);
    const float least = channels_ > kFewChannels ? 3 * mean_square : 0;
    std::vector<Member> leaders;
    for (uint32_t i = 0; i < channels_; ++i) {
      if (loadings[i] * loadings[i] > least) leaders.push_back({i, loadings[i]});
    }
    const auto last = leaders.begin() + std::min<ptrdiff_t>(std::ssize(leaders), 2 * kSizes.back());
    const auto larger = [](Member a, Member b) { return std::abs(a.sign) > std::abs(b.sign); };
    std::nth_element(leaders.begin(), last, leaders.end(), larger);
    leaders.erase(last, leaders.end());
    std::ranges::sort(leaders, larger);
    float lean = 0;
    for (Member& member : leaders) {
      lean += member.sign * member.sign * member.sign;
      member.sign = std::copysign(1.F, member.sign);
    }
    Test(leaders, true);
    std::erase_if(leaders, [&](Member member) { return member.sign * lean < 0; });
    Test(leaders, false);
  }

  // Channels that share their latest signs, or the opposite ones, fall in the same bucket.
  void TestClosestPair() {
    int fewest = kMostDifferentSigns + 1;
    std::vector<Member> pair;
    std::ranges::fill(buckets_, 0);
    const auto upright = [&](uint32_t channel) { return signs_[channel] ^ -(signs_[channel] & 1); };
    for (uint32_t i = 0; i < channels_; ++i) {
      const uint32_t word = upright(i);
      const uint32_t other = std::exchange(buckets_[word >> 1 & (buckets_.size() - 1)], i + 1);
      if (other == 0 || word == 0) continue;
      const int different = std::popcount(word ^ upright(other - 1));
      if (different >= fewest) continue;
      fewest = different;
      pair = {{other - 1, 1}, {i, ((signs_[i] ^ signs_[other - 1]) & 1) != 0 ? -1.F : 1.F}};
    }
    Test(pair, true);
  }

  // Tests the first k of the candidates, for each size k, over each length.
  void Test(std::span<const Member> candidates, bool any_signs) {
    const size_t length = history_.rows();
    std::array<float, kLongestHistory> sums{};
    std::array<float, kLongestHistory> squares{};
    std::array<const float*, kLongestHistory> rows{};
    for (size_t age = 0; age < length; ++age) rows[age] = history_[age];
    size_t count = 0;
    for (size_t i = 0; i < kSizes.size() && kSizes[i] <= candidates.size(); ++i) {
      for (; count < kSizes[i]; ++count) {
        const Member member = candidates[count];
        for (size_t age = 0; age < length; ++age) {
          const float value = rows[age][member.channel];
          sums[age] += member.sign * value;
          squares[age] += value * value;
        }
      }
      const float log_signs = any_signs ? static_cast<float>(count - 1) * std::log(2.F) : 0;
      TestLengths(candidates.first(count), sums.data(), squares.data(),
                  (log_sets_[i] + log_signs) * Reach(count));
    }
  }

  void TestLengths(std::span<const Member> set, const float* sums, const float* squares,
                   float charge) {
    float together = 0;
    float apart = 0;
    float rows = 0;
    size_t age = 0;
    for (const size_t quarters : kQuarters) {
      for (; age < quarters * window_ / 4; ++age) {
        together += sums[age] * sums[age];
        apart += squares[age];
        rows += squares[age] > 0 ? 1 : 0;
      }
      if (together <= apart) continue;
      const float score =
          CorrelationLogRatio(together / apart, static_cast<float>(set.size()), rows) - charge;
      if (score <= best_score_) continue;
      best_score_ = score;
      best_rows_ = age;
      best_.assign(set.begin(), set.end());
    }
  }

  size_t channels_;
  size_t window_;
  size_t every_;
  std::array<float, kSizes.size()> log_sets_{};
  uint64_t rows_ = 0;
  RowRing history_;  // with 0 for what is missing
  bool has_usual_ = false;
  Floats usual_;  // NaN for a channel that is known to follow another, and otherwise 0
  Floats scratch_;
  std::vector<uint32_t> signs_;
  std::vector<uint32_t> buckets_;
  SparseFactors factors_;
  bool stale_ = true;  // the history has changed since the factors saw it
  float best_score_ = 0;
  uint32_t best_rows_ = 0;
  std::vector<Member> best_;
};

}  // namespace

std::unique_ptr<Detector> MakeScatteredDetector(const DetectorSetup& setup) {
  return std::make_unique<ScatteredDetector>(setup);
}

}  // namespace lockstep
