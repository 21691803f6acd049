// The GLRT over sets of channels in any order, with any signs.
//
// Hypothesis: over the latest rows, some k channels have had one correlation. Candidates come from
// sparse factors, and for a lone pair, which no factor shows, from matching the channels' signs.
// A candidate's log-likelihood ratio is charged for the number of sets like it that the search
// might have found. The test is free of scale, so volatility does not trip it.
#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>
#include <numeric>
#include <optional>

#include "service/baseline/row_ring.h"
#include "service/detect/detector.h"
#include "service/detect/scattered/sparse_factors.h"
#include "service/stats/normal.h"
#include "service/stats/row_kernels.h"
#include "service/stats/sets/combinations.h"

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
using History = std::array<float, kLongestHistory>;
// A set is compared with its own correlation in the rest of a history of this many windows.
constexpr size_t kUsualWindows = 8;
constexpr float kFewestUsualRows = 32;
// Two standard errors of a variance ratio over r rows are √(this / r).
constexpr float kUsualNoise = 8;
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
// that independent channels would give it, and usually `usual` times.
float CorrelationLogRatio(float ratio, float usual, float size, float rows) {
  // Channels that always copy each other cannot do so more.
  const float most = usual > 1 ? 0.99F : 0.9999F;
  usual = std::min(usual, size * most);
  ratio = std::clamp(ratio, usual, size * most);
  const float rise = ratio / usual;
  const float rest = (size - ratio) / (size - usual);
  return (rows - 2) / 2 *
         (size * std::log((rise + (size - 1) * rest) / size) - std::log(rise) -
          (size - 1) * std::log(rest));
}

// No less than that, and with no logarithm: log x lies between 2(x-1)/(x+1) and (x-1/x)/2.
float CorrelationLogRatioBound(float ratio, float size, float rows) {
  const float rest = (size - 1) / std::max(size - ratio, 1e-4F);
  return rows / 2 * ((size - 1) * (rest - 1 / rest) / 2 - 2 * (ratio - 1) / (ratio + 1));
}

class ScatteredDetector final : public SetDetector {
 public:
  explicit ScatteredDetector(const DetectorSetup& setup)
      : SetDetector(setup),
        channels_(setup.channels),
        window_(WindowFor(channels_)),
        every_(channels_ <= kFewChannels ? kFour : kSlowSearchEvery),
        // The spare lanes keep the rows out of one cache set.
        history_(window_, (PaddedFixed(channels_) / PaddedFixed(1) | 1) * PaddedFixed(1), 0),
        columns_(channels_, (setup.learned ? kUsualWindows : 2) * window_),
        row_sums_(window_),

        usual_since_(channels_),
        signs_(Padded(channels_)),
        buckets_(4 * std::bit_ceil(Padded(channels_))),
        factors_(channels_, window_),
        log_tests_(std::log(kTestsPerSearch / static_cast<float>(every_))) {
    for (size_t i = 0; i < kSizes.size() && kSizes[i] <= channels_; ++i) {
      log_sets_[i] = static_cast<float>(LogChoose(channels_, kSizes[i]));
    }
  }

  bool HasWork() const override { return channels_ > 2; }

  float Score(const float* row) override {
    const size_t width = Padded(channels_);

    row_sums_[rows_ & (window_ - 1)] = FixRow(row, width, history_.Advance(), signs_.data());
    if ((++rows_ & (every_ - 1)) == 0) Search();
    return best_score_ - log_tests_;
  }

  Finding Locate(const float* /*row*/) const override {
    return {.pattern = v1::PATTERN_TOGETHER, .seed = best_, .rows = best_rows_};
  }

  void Forget(std::span<const uint32_t> channels) override {
    for (const uint32_t channel : channels) {
      for (size_t age = 0; age < window_; ++age)
        row_sums_[PlaceOf(age)] -= static_cast<float>(history_[age][channel]) / kFixedOne;
      history_.Fill(channel, 0);
      columns_.Clear(channel, 2 * window_);
      signs_[channel] = 0;
    }
    best_score_ = 0;
    stale_ = true;
  }

  void Relearn(std::span<const uint32_t> channels) override {
    for (const uint32_t channel : channels) usual_since_[channel] = rows_;
  }

  void Persist(Archive& archive) override {
    archive.Version("scattered detector", 1);
    // A longer or shorter window starts afresh.
    if (archive.map() != nullptr && WindowFor(archive.map()->targets.size()) != window_) return;
    archive("rows", rows_)("history", history_)("columns", columns_)("factors", factors_);
    archive.PerChannel("signs", signs_);
    archive.PerChannel("usual_since", usual_since_);
    if (archive.map() != nullptr) return AddUpRows();
    archive("stale", stale_)("best_score", best_score_)("best_rows", best_rows_)("row_sums",
                                                                                 row_sums_);
    archive.Channels("best", best_, channels_);
  }

 private:
  static size_t WindowFor(size_t channels) {
    return channels <= kFewChannels ? kShortWindow : SparseFactors::kLongestWindow;
  }

  void AddUpRows() {
    for (size_t age = 0; age < window_; ++age) {
      row_sums_[PlaceOf(age)] =
          static_cast<float>(std::reduce(history_[age], history_[age] + channels_, int64_t{0})) /
          kFixedOne;
    }
    stale_ = true;
  }

  float Reach(size_t size) const {
    if (size < kLargeSet) return 1;
    return window_ == kShortWindow ? kShortWindowReach : kLongWindowReach;
  }

  size_t PlaceOf(size_t age) const { return (rows_ - 1 - age) & (window_ - 1); }

  void Search() {
    best_score_ = 0;
    std::array<const Fixed*, SparseFactors::kLongestWindow> places;
    std::array<const Fixed*, SparseFactors::kLongestWindow> ages;
    for (size_t age = 0; age < window_; ++age) places[PlaceOf(age)] = ages[age] = history_[age];
    columns_.Push({ages.data(), every_});
    const auto rows = std::span(places).first(window_);
    if (std::exchange(stale_, false)) {
      factors_.Update(rows, row_sums_, 0, window_);
    } else {
      factors_.Update(rows, row_sums_, PlaceOf(every_ - 1), every_);
    }
    // Among few channels, any set worth finding also raises the leading eigenvalue.
    if (channels_ > kFewChannels || factors_.stands_out()) {
      const auto [sparsest, one_sign] = factors_.Refine(rows, {ages.data(), window_}, columns_);
      TestLeaders(sparsest);
      if (channels_ > kFewChannels && one_sign != sparsest) TestLeaders(one_sign);
    }
    if (rows_ % kSlowSearchEvery == 0) TestClosestPair();
  }

  void TestLeaders(const float* loadings) {
    const float mean_square =
        ExtentOf(loadings, PaddedFixed(channels_)).squares / static_cast<float>(channels_);
    const float least = channels_ > kFewChannels ? 3 * mean_square : 0;
    std::vector<Member> leaders(
        FindLeaders(loadings, Padded(channels_), least, 2 * kSizes.back(), buckets_.data()));
    for (size_t i = 0; i < leaders.size(); ++i) leaders[i] = {buckets_[i], loadings[buckets_[i]]};
    float lean = 0;
    for (Member& member : leaders) {
      lean += member.sign * member.sign * member.sign;
      member.sign = std::copysign(1.F, member.sign);
    }
    Test(leaders, true);
    std::erase_if(leaders, [&](Member member) { return member.sign * lean < 0; });
    Test(leaders, false);
  }

  void TestClosestPair() {
    const auto [first, second] =
        FindClosestSigns(std::span(signs_).first(channels_), kMostDifferentSigns, buckets_);
    if (second == 0) return;
    const float sign = ((signs_[first] ^ signs_[second]) & 1) != 0 ? -1 : 1;
    Test(std::array<Member, 2>{{{first, 1}, {second, sign}}}, true);
  }

  // Tests the first k of the candidates, for each size k, over each length.
  void Test(std::span<const Member> candidates, bool any_signs) {
    alignas(kAlignment) History sums{};
    alignas(kAlignment) History squares{};
    size_t count = 0;
    older_.members = 0;
    for (size_t i = 0; i < kSizes.size() && kSizes[i] <= candidates.size(); ++i) {
      for (; count < kSizes[i]; ++count)
        columns_.AddUp(candidates[count].channel, candidates[count].sign, 0, 2 * window_,
                       sums.data(), squares.data());
      const float log_signs =
          any_signs ? static_cast<float>(count - 1) * std::numbers::ln2_v<float> : 0;
      TestLengths(candidates.first(count), sums, squares,
                  (log_sets_[i] + log_signs) * Reach(count));
    }
  }

  // At least 1, and as high as can be while too little is known.
  float UsualRatio(std::span<const Member> set) {
    const size_t older = columns_.rows() - 2 * window_;
    if (older == 0) return 1;
    auto& [sums, squares, members] = older_;
    if (members == 0) {
      sums.assign(older, 0);
      squares.assign(older, 0);
    }
    for (const Member member : set.subspan(std::exchange(members, set.size())))
      columns_.AddUp(member.channel, member.sign, 2 * window_, older, sums.data(), squares.data());
    uint64_t since = 0;
    for (const Member member : set) since = std::max(since, usual_since_[member.channel]);
    const uint64_t eighths = (std::max(rows_ - since, 2 * window_) - 2 * window_) * 8 / older;
    if (eighths == 0) return static_cast<float>(set.size());
    const auto [together, apart, rows] =
        TotalsByEighth(sums.data(), squares.data(), older)[std::min<uint64_t>(eighths, 8) - 1];
    if (rows < kFewestUsualRows) return static_cast<float>(set.size());
    const float noise = std::sqrt(kUsualNoise / rows);
    // A set that was just relearned is likely to be correlated, whatever its first rows show.
    if (since > 0 && eighths < 8) return std::max(together / apart, 1.F) * (1 + noise);
    // Within its own noise of independence, it is taken as that.
    return together > apart * (1 + noise) ? together / apart : 1;
  }

  void TestLengths(std::span<const Member> set, const History& sums, const History& squares,
                   float charge) {
    const auto size = static_cast<float>(set.size());
    const auto totals = TotalsByEighth(sums.data(), squares.data(), 2 * window_);
    std::optional<float> usual;
    for (const size_t quarters : kQuarters) {
      const auto [together, apart, rows] = totals[quarters - 1];
      if (together <= apart ||
          CorrelationLogRatioBound(together / apart, size, rows) - charge <= best_score_)
        continue;
      if (!usual) usual = UsualRatio(set);
      const float score = CorrelationLogRatio(together / apart, *usual, size, rows) - charge;
      if (score <= best_score_) continue;
      best_score_ = score;
      best_rows_ = quarters * window_ / 4;
      best_.assign(set.begin(), set.end());
    }
  }

  size_t channels_;
  size_t window_;
  size_t every_;
  std::array<float, kSizes.size()> log_sets_{};
  uint64_t rows_ = 0;
  Ring<Fixed> history_;                // with 0 for what is missing
  Columns columns_;                    // up to the last search
  Floats row_sums_;                    // by place in the window
  std::vector<uint64_t> usual_since_;  // per channel
  std::vector<uint32_t> signs_;
  std::vector<uint32_t> buckets_;
  SparseFactors factors_;
  float log_tests_;
  bool stale_ = true;  // the history has changed since the factors saw it
  float best_score_ = 0;
  uint32_t best_rows_ = 0;
  std::vector<Member> best_;
  // Over the rows before those that are tested, for so many of the candidates in hand.
  struct {
    Floats sums;
    Floats squares;
    size_t members = 0;
  } older_;
};

}  // namespace

std::unique_ptr<Detector> MakeScatteredDetector(const DetectorSetup& setup) {
  return std::make_unique<ScatteredDetector>(setup);
}

}  // namespace lockstep
