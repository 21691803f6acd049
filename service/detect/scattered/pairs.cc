// The GLRT for a correlated set, in a stream whose channels are already correlated.
//
// Hypothesis: every pair among some channels, with any signs, has lately been more correlated than
// it usually is. Each pair is measured by its own usual correlation and by how much that swings, so
// the clusters that a stream always has do not hide a new one. A set is grown greedily from the
// channel whose pairs stand out most, and is charged for the number of sets of its size.
//
// The matrix has seats for only so many channels. In a wider stream they go to those that have
// lately moved most, and a newcomer's usual correlations come from a history of signs.
#include <algorithm>

#include <cmath>

#include <numeric>

#include "service/baseline/row_ring.h"
#include "service/detect/detector.h"
#include "service/detect/scattered/matrix_kernel.h"
#include "service/detect/scattered/pair_kernel.h"

namespace lockstep {
namespace {

constexpr size_t kMostSeats = 64;
// The alarm finds the rest of a larger set.
constexpr size_t kLargestSet = 12;
// Long enough to tell a correlation of a half, and short enough to tell it soon.
constexpr float kRecentRows = 16;
constexpr size_t kKeptRows = 32;
constexpr float kMemoryRows = 2048;
// A channel is judged once its pairs have shown how they swing.
constexpr float kFewestRows = 64;
// One wild row is no correlation.
constexpr float kLargestValue = 2.5F;
// Keeps a channel that has gone still from being scaled up without end.
constexpr float kLeastSquare = 0.1F;
// A channel with less than this recent mean square is within its noise of 1.
constexpr float kLivelySquare = 1.4F;
// Of 32 rows each.
constexpr size_t kSignWords = 16;

class PairsDetector final : public SetDetector {
 public:
  explicit PairsDetector(const DetectorSetup& setup)
      : SetDetector(setup),
        channels_(setup.channels),
        seated_(std::min(channels_, kMostSeats)),
        width_(Padded(seated_.size())),
        is_seated_(channels_),
        history_(kKeptRows, channels_, 0),
        seat_history_(kKeptRows, width_, 0),
        signs_(channels_ > kMostSeats ? kSignWords : 1, channels_, 0),
        seat_signs_(signs_.rows(), width_, 0),
        squares_(Padded(channels_)),
        seen_(width_),
        blocks_(width_ * width_ / kLanes),
        scores_(width_ * width_) {
    std::ranges::iota(seated_, 0);
    std::fill_n(is_seated_.begin(), seated_.size(), 1);
  }

  bool HasWork() const override { return channels_ > 2; }

  float Score(const float* row) override {
    if (rows_ % 32 == 0) {
      std::ranges::transform(seated_, seat_signs_[0], [&](uint32_t i) { return signs_[0][i]; });
      seat_signs_.Advance();
      signs_.Advance();
    }
    float* kept = history_.Advance();
    KeepRow(row, history_.width(), kLargestValue, 1 / kRecentRows, kept, squares_.data(),
            signs_[0]);
    std::ranges::transform(seated_, seat_history_.Advance(), [&](uint32_t i) { return kept[i]; });
    if (++rows_ % kPairBlockRows != 0) return 0;
    const float recent = Search(Step(row));
    if (channels_ > kMostSeats) Reseat();
    // Real streams have brief ties as strong as any, so it is by lasting that one stands out.
    lasting_ = recent > 0 ? lasting_ + recent * kPairBlockRows / kRecentRows : 0;
    return recent + lasting_;
  }

  Finding Locate(const float* /*row*/) const override {
    return {.pattern = v1::PATTERN_TOGETHER, .seed = best_};
  }

  void Forget(std::span<const uint32_t> channels) override {
    lasting_ = 0;
    for (const uint32_t channel : channels) {
      history_.Fill(channel, 0);
      squares_[channel] = 1;
      if (is_seated_[channel] == 0) continue;
      const size_t seat = SeatOf(channel);
      seat_history_.Fill(seat, 0);
      for (PairBlock& block : std::span(blocks_).subspan(seat * width_ / kLanes, width_ / kLanes))
        block.product = block.usual;
      Mirror(seat);
    }
  }

  void Relearn(std::span<const uint32_t> channels) override {
    for (const uint32_t channel : channels) {
      if (is_seated_[channel] != 0) seen_[SeatOf(channel)] = 0;
    }
  }

  void Persist(Archive& archive) override {
    archive.Version("pairs detector", 1);
    archive("rows", rows_)("history", history_)("signs", signs_);
    archive.PerChannel("squares", squares_);
    if (archive.map() != nullptr) {
      for (size_t seat = 0; seat < seated_.size(); ++seat) CopySigns(seat);
      // Each is seated as a newcomer is.
      for (size_t seat = 0; seat < seated_.size(); ++seat) Seat(seated_[seat], seat);
      return;
    }
    if (archive.Has("lasting")) archive("lasting", lasting_);
    archive("seen", seen_)("seat_history", seat_history_);
    archive("seated", seated_)("blocks", blocks_);
    std::ranges::fill(is_seated_, 0);
    for (const uint32_t channel : seated_) {
      archive.Require(channel < channels_);
      if (!archive.failed()) is_seated_[channel] = 1;
    }
    for (size_t seat = 0; seat < seated_.size() && !archive.failed(); ++seat) CopySigns(seat);
  }

 private:
  using Seats = std::array<float, kMostSeats>;

  // The number of independent rows that the recent products are worth.
  static float EffectiveRows() { return 2 * kRecentRows; }

  size_t SeatOf(uint32_t channel) const {
    return std::ranges::find(seated_, channel) - seated_.begin();
  }

  // Copies a seat's row of the matrix to its column.
  void Mirror(size_t seat) {
    for (size_t other = 0; other < seated_.size(); ++other) {
      const PairBlock& one = blocks_[(seat * width_ + other) / kLanes];
      PairBlock& mirror = blocks_[(other * width_ + seat) / kLanes];
      mirror.product[seat % kLanes] = one.product[other % kLanes];
      mirror.usual[seat % kLanes] = one.usual[other % kLanes];
      mirror.variance[seat % kLanes] = one.variance[other % kLanes];
    }
  }

  size_t Step(const float* row) {
    Seats norms{};
    Seats rates{};
    Seats gains{};
    for (size_t seat = 0; seat < seated_.size(); ++seat) {
      norms[seat] = std::sqrt((1 + kLeastSquare) / (squares_[seated_[seat]] + kLeastSquare));
      if (std::isnan(row[seated_[seat]])) continue;
      seen_[seat] = std::min(seen_[seat] + kPairBlockRows, kMemoryRows);
      rates[seat] = kPairBlockRows / seen_[seat];
      gains[seat] = seen_[seat] >= kFewestRows ? 1 : 0;
    }
    return StepPairs({seated_.size(),
                      width_,
                      {seat_history_[0], seat_history_[1], seat_history_[2], seat_history_[3]},
                      std::exp(-(kPairBlockRows / kRecentRows)),
                      1 / EffectiveRows(),
                      norms.data(),
                      rates.data(),
                      gains.data()},
                     blocks_.data(), scores_.data());
  }

  float Search(size_t seat) {
    Seats pulls{};
    Seats free{};
    std::fill_n(free.begin(), seated_.size(), 1);
    best_ = {{seated_[seat], 1}};
    size_t best_size = 0;
    float best = 0;
    float total = 0;
    float charge = std::log(static_cast<float>(channels_));
    while (best_.size() < std::min(kLargestSet, seated_.size())) {
      free[seat] = 0;
      seat = AddAndFindLargest(&scores_[seat * width_], best_.back().sign, free.data(), width_,
                               pulls.data());
      if (pulls[seat] * free[seat] == 0) break;
      total += std::abs(pulls[seat]);
      best_.push_back({seated_[seat], std::copysign(1.F, pulls[seat])});
      const auto size = static_cast<float>(best_.size());
      charge += std::log(2 * (static_cast<float>(channels_) - size + 1) / size);
      // The mean score, as the correlation that would give it to independent channels.
      const float rise = total / (size * (size - 1) / 2) / std::sqrt(EffectiveRows());
      const float score =
          -EffectiveRows() / 2 * (std::log1p((size - 1) * rise) + (size - 1) * std::log1p(-rise)) -
          charge;
      if (score <= best) continue;
      best = score;
      best_size = best_.size();
    }
    best_.resize(best_size);
    return best;
  }

  // A newcomer must be among the liveliest, so that seats seldom change hands.
  void Reseat() {
    leaders_.resize(squares_.size());
    const size_t count =
        FindLeaders(squares_.data(), squares_.size(), kLivelySquare * kLivelySquare, kMostSeats / 4,
                    leaders_.data());
    for (const uint32_t channel : std::span(leaders_).first(count)) {
      if (is_seated_[channel] != 0) continue;
      Seat(channel, std::ranges::min_element(seated_, {}, [&](uint32_t i) { return squares_[i]; }) -
                        seated_.begin());
    }
  }

  void CopySigns(size_t seat) {
    for (size_t age = 0; age < signs_.rows(); ++age)
      seat_signs_[age][seat] = signs_[age][seated_[seat]];
  }

  void Seat(uint32_t channel, size_t seat) {
    static const auto kWeights = [] {
      std::array<float, kKeptRows> weights{};
      for (size_t age = 0; age < kKeptRows; ++age)
        weights[age] = std::exp(-static_cast<float>(age) / kRecentRows) / kRecentRows;
      return weights;
    }();
    is_seated_[std::exchange(seated_[seat], channel)] = 0;
    is_seated_[channel] = 1;
    CopySigns(seat);
    std::array<const float*, kKeptRows> rows;
    std::array<float, kKeptRows> weighted;
    for (size_t age = 0; age < kKeptRows; ++age) {
      rows[age] = seat_history_[age];
      weighted[age] = kWeights[age] * (seat_history_[age][seat] = history_[age][channel]);
    }
    // The latest two words may hold the event.
    const size_t words = std::max<size_t>(std::min<size_t>(rows_ / 32, signs_.rows()), 2) - 2;
    std::array<const uint32_t*, kSignWords> signs;
    std::array<uint32_t, kSignWords> own_signs;
    for (size_t word = 0; word < words; ++word) {
      signs[word] = seat_signs_[word + 2];
      own_signs[word] = signs[word][seat];
    }
    seen_[seat] = static_cast<float>(32 * words);
    SeatNewcomer({width_, rows, weighted.data(), std::span(signs).first(words), own_signs.data(),
                  std::exp(-(kKeptRows / kRecentRows)), 1 / EffectiveRows()},
                 &blocks_[seat * width_ / kLanes]);
    Mirror(seat);
  }

  size_t channels_;
  std::vector<uint32_t> seated_;  // the channel in each seat
  size_t width_;
  std::vector<uint8_t> is_seated_;
  uint64_t rows_ = 0;
  float lasting_ = 0;  // the evidence since there last was none
  RowRing history_;
  RowRing seat_history_;
  Ring<uint32_t> signs_;       // 32 rows to a word
  Ring<uint32_t> seat_signs_;  // the same by seat, but for the word that is being filled
  Floats squares_;             // each channel's recent mean square
  Floats seen_;                // by seat: the rows that its usual correlations rest on
  std::vector<PairBlock> blocks_;
  Floats scores_;
  std::vector<Member> best_;
  std::vector<uint32_t> leaders_;
};

}  // namespace

std::unique_ptr<Detector> MakePairsDetector(const DetectorSetup& setup) {
  return std::make_unique<PairsDetector>(setup);
}

}  // namespace lockstep
