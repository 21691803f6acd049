#include "service/monitor/track.h"

#include <algorithm>
#include <cmath>

namespace lockstep {
namespace {

// An event has ended once there is this much evidence of it, over at least this many rows.
constexpr float kEndingDoubt = 7;
constexpr uint32_t kEndingRows = 16;
// An event that shows nothing for this long has ended, however weak it was.
constexpr uint32_t kLongestQuiet = 200;

constexpr uint64_t kLongestReview = 64;
// The signal's usual variance is taken from before the onset, given this many rows.
constexpr float kFewestUsualRows = 24;
constexpr float kExplainedScore = 4;

// The log-likelihood ratio, against ordinary rows, of `rows` signals that add up to `sum` when
// their mean is `size`. Where the event raises the variance, signals are squares.
float LogRatio(bool variance, float sum, float rows, float size) {
  if (variance) return (sum * (1 - 1 / size) - rows * std::log(size)) / 2;
  return size * (sum - rows * size / 2);
}

float FittedLogRatio(bool variance, float sum, float rows) {
  return rows > 0 ? LogRatio(variance, sum, rows, std::max(sum / rows, variance ? 1.F : 0.F)) : 0;
}

// The size that the end is judged against: a large event that fades is still going on.
float EndingSize(bool variance, float size) {
  if (variance) return std::clamp(size, 2.F, std::max(10.F, size / 10));
  return std::clamp(size, 0.3F, std::max(3.F, size / 3));
}

}  // namespace

Track::Track(size_t channels)
    : channels_(channels),
      tally_{Floats(Padded(channels)), Floats(Padded(channels))},
      scores_(channels) {}

Track::Track(size_t channels, const Crossing& crossing, const Baseline& baseline, uint64_t row)
    : Track(channels) {
  const Finding& finding = crossing.finding;
  const RowRing& history = baseline.residuals();
  detector_ = crossing.detector;
  shape_ = Shape(finding);
  seed_ = finding.seed;
  members_ = seed_;
  first_row_ = row;
  sighting_.pattern = finding.pattern;
  sighting_.usual_correlation = finding.usual_correlation;
  if (finding.rows > history.rows()) {
    sighting_.onset = row + 1 - std::min<uint64_t>(finding.rows, row + 1);
  } else {
    sighting_.onset = row;
    Measure(history, row, history.rows());
  }
  for (size_t age = std::min<uint64_t>(row + 1 - sighting_.onset, history.rows()); age-- > 0;) {
    shape_.AddToTally(history[age], members_, tally_);
  }
}

float Track::UsualVariance() const {
  return 1 + static_cast<float>(members_.size() - 1) * sighting_.usual_correlation;
}

// Estimates the event's size and, while it lies within the history, its onset.
void Track::Measure(const RowRing& history, uint64_t row, size_t most_rows) {
  const bool variance = shape_.raises_variance();
  const size_t known = std::min<uint64_t>(row + 1, most_rows);
  const bool datable = row - sighting_.onset < known * 3 / 4;
  std::vector<float> signals(known);
  for (size_t age = 0; age < known; ++age) signals[age] = shape_.Signal(history[age], members_);

  const float unit = 1 / std::sqrt(UsualVariance());
  float sum = 0;
  float rows = 0;
  float best = -1;
  size_t length = 1;
  for (size_t age = 0; age < std::min<uint64_t>(known, datable ? known : row + 1 - sighting_.onset); ++age) {
    if (std::isnan(signals[age])) continue;
    const float signal = signals[age] * unit;
    sum += variance ? signal * signal : signal;
    const float fit = FittedLogRatio(variance, sum, ++rows);
    if (datable && (fit <= best || row - age > first_row_)) continue;
    best = fit;
    length = age + 1;
    size_ = sum / rows;
  }
  if (datable) sighting_.onset = row + 1 - length;
  const auto lasted = static_cast<float>(row + 1 - sighting_.onset);
  sighting_.strength = std::max(best, 0.F) * lasted / static_cast<float>(length);

  float squares = 0;
  float before = 0;
  for (size_t age = length; age < known; ++age) {
    if (std::isnan(signals[age])) continue;
    squares += signals[age] * signals[age];
    ++before;
  }
  if (before >= kFewestUsualRows && members_.size() > 1 && !variance) {
    sighting_.usual_correlation =
        std::max(squares / before - 1, 0.F) / static_cast<float>(members_.size() - 1);
  }
}

void Track::Step(const Baseline& baseline) {
  const float* row = baseline.residuals()[0];
  shape_.AddToTally(row, members_, tally_);
  const float signal = shape_.Signal(row, members_) / std::sqrt(UsualVariance());
  if (std::isnan(signal)) return;
  const bool variance = shape_.raises_variance();
  const float support =
      LogRatio(variance, variance ? signal * signal : signal, 1, EndingSize(variance, size_));
  // Doubt is capped so that an event that flickers back is seen as the same one.
  doubt_ = std::clamp(doubt_ - support, 0.F, kEndingDoubt);
  quiet_rows_ = doubt_ > 0 ? quiet_rows_ + 1 : 0;
}

bool Track::ended() const {
  return quiet_rows_ >= (doubt_ >= kEndingDoubt ? kEndingRows : kLongestQuiet);
}

void Track::Review(const Baseline& baseline, uint64_t row, const IsTaken& is_taken) {
  scores_ = shape_.Scores(tally_, channels_);
  for (uint32_t channel = 0; channel < channels_; ++channel) {
    if (is_taken(channel)) scores_[channel] = 0;
  }
  const std::vector<Named> named = NameChannels(scores_, seed_);
  members_ = ChooseMembers(scores_, named, seed_);
  Measure(baseline.residuals(), row, baseline.residuals().rows());
  Describe(baseline, row, named);
  next_review_ = row + 1 + std::min((row - first_row_) / 4, kLongestReview);
}

void Track::Describe(const Baseline& baseline, uint64_t row, std::span<const Named> named) {
  const uint64_t lasted = row + 1 - sighting_.onset;
  std::vector<SightedChannel> channels;
  auto earlier = sighting_.channels.begin();
  for (const Named& one : named) {
    Comparison values = baseline.Compare(one.channel, lasted);
    // Later forecasts have seen the event, so the first one stands.
    while (earlier != sighting_.channels.end() && earlier->channel < one.channel) ++earlier;
    if (earlier != sighting_.channels.end() && earlier->channel == one.channel) {
      values.expected = earlier->values.expected;
    }
    channels.push_back({one, 0, values});
  }
  sighting_.channels = std::move(channels);
  if (shape_.pattern() != v1::PATTERN_SHIFT) {
    sighting_.correlation = MeanCorrelation(baseline.residuals(), lasted, members_);
  }
}

bool Track::Explains(std::span<const Member> channels) const {
  float sum = 0;
  for (const Member member : channels) sum += member.sign * scores_[member.channel];
  return std::abs(sum) > kExplainedScore * std::sqrt(static_cast<float>(channels.size()));
}

void Track::Persist(Archive& archive) {
  archive.Version("track", 1);
  archive(detector_, shape_, tally_.sums, tally_.weights, scores_, sighting_, first_row_,
          next_review_, size_, doubt_, quiet_rows_);
  archive.Resized(seed_);
  archive.Resized(members_);
}

}  // namespace lockstep
