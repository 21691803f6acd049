#include "service/monitor/alarms/track.h"

#include <algorithm>
#include <cmath>

#include "service/stats/median.h"

#include "service/stats/normal.h"

namespace lockstep {
namespace {

constexpr uint64_t kLongestReview = 64;
// On Gaussian rows a detector's score is about this far above its surprise, for its share of the
// budget. Where it has to be higher, ordinary rows are wilder too, up to this many times.
constexpr float kTypicalCharge = 3;
constexpr float kLargestInflation = 4;
// A weak event may have begun this long before its estimated onset.
constexpr size_t kOnsetDoubtRows = 24;
// Onsets further apart are the same too if the earlier one loses no more than this of the
// log-likelihood ratio or keeps this share of it.

constexpr float kSameOnsetLogRatio = 7;
constexpr float kSameOnsetShare = 0.35F;
// Standard scores: for a track to have pointed to some channels, and for a correlation to be real.
constexpr float kPointedScore = 2.5F;
constexpr float kRealCorrelation = 4;

// An event is in both views if the weaker one has this share of its strength, and is followed
// without the common factors if it has that share there.
constexpr float kShareInBothViews = 0.3F;
constexpr float kShareToFollowOwn = 0.75F;
constexpr float kDoubtfulStrength = 0.1F;
// An event is common if the factors account for this much of its scores.
constexpr float kCommonShare = 0.6F;
// A mean square from the history is within its noise of 1 up to here.
constexpr float kOrdinaryMeanSquare = 1.2F;

// On real data a large event leaks into every channel, and long sums pick up any bias. So scores
// are measured against a noise of at least this share of the seed's, and this much on every row.
constexpr float kNoiseShareOfSeed = 1.F / 7;
constexpr float kBiasPerRow = 0.05F;

}  // namespace

v1::Scope ScopeOf(const Baseline& baseline, std::span<const float> scores, size_t named) {
  return named > 1 && baseline.CommonShare(scores.data()) > kCommonShare ? v1::SCOPE_COMMON
                                                                         : v1::SCOPE_SPECIFIC;
}

Track::Track(size_t channels)
    : channels_(channels),
      tally_{Floats(Padded(channels)), Floats(Padded(channels))},
      scores_(Padded(channels)),
      usual_loadings_(Padded(channels)) {}

Track::Track(size_t channels, const Crossing& crossing, const Baseline& baseline, uint64_t row,
             uint64_t earliest)
    : Track(channels) {
  earliest_ = earliest;
  const Finding& finding = crossing.finding;
  detector_ = crossing.spec->name;
  view_ = crossing.spec->view;
  shape_ = Shape(finding);
  seed_ = finding.seed;
  members_ = seed_;
  first_row_ = row;
  recovery_ = RecoveryTest(
      shape_.raises(),
      std::clamp(crossing.score / (crossing.surprise + kTypicalCharge), 1.F, kLargestInflation));
  usual_correlation_ = finding.usual_correlation;
  const bool beyond_history = finding.rows > baseline.history(view_).rows();
  estimate_.onset =
      row + 1 - std::min<uint64_t>(beyond_history ? finding.rows : 1, row + 1 - earliest);
  Measure(baseline, row);

  // A group that shows as clearly without the common factors is named better without them.
  const size_t rows = row + 1 - estimate_.onset;
  if (finding.pattern == v1::PATTERN_TOGETHER && baseline.factors() > 0 &&
      StrengthIn(baseline.history(View::kOwn), rows) >= kShareToFollowOwn * estimate_.strength) {
    view_ = View::kOwn;
    usual_correlation_ = 0;
  }
  const RowRing& history = baseline.history(view_);
  for (size_t age = std::min(rows, history.rows()); age-- > 0;) {
    AddToTally(baseline, age, tally_);
  }
  // A channel that always goes with the members has no part in their event.
  Tally before = {usual_loadings_, usual_loadings_};
  for (size_t age = rows + kOnsetDoubtRows; finding.pattern == v1::PATTERN_TOGETHER &&
                                            baseline.learned() != nullptr && age < history.rows();
       ++age)
    AddToTally(baseline, age, before);
  for (size_t i = 0; i < channels; ++i) {
    if (before.weights[i] > 1)
      usual_loadings_[i] = static_cast<float>(Garrote(
          before.sums[i] / before.weights[i], kUsualSpreads * kUsualSpreads / before.weights[i]));
  }
  scores_ = Scores(baseline);
  Classify(baseline, rows);
  score_ = crossing.score - estimate_.strength;
}

void Track::AddToTally(const Baseline& baseline, size_t age, Tally& tally) const {
  shape_.AddToTally(baseline.history(view_)[age], baseline.history(View::kResidual)[age], members_,
                    tally);
}

std::vector<float> Track::Scores(const Baseline& baseline) const {
  std::vector<float> scores = shape_.Scores(tally_);
  for (size_t i = 0; shape_.pattern() == v1::PATTERN_TOGETHER && i < channels_; ++i) {
    const float beyond =
        scores[i] - usual_loadings_[i] * std::sqrt(std::max(tally_.weights[i], 0.F));
    scores[i] = beyond * scores[i] > 0
                    ? std::copysign(std::min(std::abs(beyond), std::abs(scores[i])), beyond)
                    : 0;
  }
  // Whatever the common factors did meanwhile, by chance or through the event, shows in all their
  // channels.
  if (view_ == View::kOwn && baseline.factors() > 0 && shape_.pattern() != v1::PATTERN_SPREAD) {
    std::vector<float> others = scores;
    std::vector<float> sizes(channels_);
    std::ranges::transform(std::span(scores).first(channels_), sizes.begin(),
                           [](float x) { return std::abs(x); });
    const float median = Median(sizes);
    std::ranges::replace_if(others, [&](float x) { return std::abs(x) > 2 * median; }, kMissing);
    baseline.RemoveCommon(others.data(), scores.data());
  }
  return scores;
}

float Track::UsualSpread() const {
  return std::sqrt(1 + static_cast<float>(members_.size() - 1) * usual_correlation_);
}

// Estimates the event's size and, while they lie within the history, its onset and what was usual
// before it.
void Track::Measure(const Baseline& baseline, uint64_t row) {
  const std::vector<float> signal = shape_.Signals(baseline.history(view_), members_);
  const size_t lasted = row + 1 - estimate_.onset;
  const bool datable = lasted <= signal.size() * 3 / 4;
  const auto fit = [&] {
    return FitChange(shape_.raises(), signal, UsualSpread(),
                     datable ? row + 1 - first_row_ : lasted,
                     datable ? row + 1 - earliest_ : lasted);
  };
  ChangeFit change = fit();
  const auto usual = MeanSquare(std::span(signal).subspan(change.rows));
  if (usual && members_.size() > 1) {
    const float shown =
        std::max(*usual - kOrdinaryMeanSquare, 0.F) / static_cast<float>(members_.size() - 1);
    // The detector's own estimate, where it has one, rests on far more rows.
    const float known = shape_.raises() == Raises::kVariance ? usual_correlation_ : 0;
    usual_correlation_ = std::max(shown, known);
    change = fit();
  }
  if (datable) estimate_.onset = row + 1 - change.rows;
  recovery_.Resize(change, members_.size(), UsualSpread());
  estimate_.strength = change.log_ratio * static_cast<float>(row + 1 - estimate_.onset) /
                       static_cast<float>(change.rows);
}

// The strength of the same pattern in the same channels, in another view.
float Track::StrengthIn(const RowRing& history, size_t rows) const {
  const std::vector<float> signal = shape_.Signals(history, members_);
  const size_t seen = std::min(rows, signal.size());
  const float usual = std::max(MeanSquare(std::span(signal).subspan(seen)).value_or(1), 1.F);
  return FitChange(shape_.raises(), signal, std::sqrt(usual), seen, seen).log_ratio *
         static_cast<float>(rows) / static_cast<float>(seen);
}

void Track::Classify(const Baseline& baseline, size_t rows) {
  const bool own = view_ == View::kOwn && baseline.factors() > 0;
  const bool breakaway =
      own && shape_.pattern() == v1::PATTERN_SPREAD &&
      StrengthIn(baseline.history(View::kResidual), rows) < kShareInBothViews * estimate_.strength;
  estimate_.pattern = breakaway ? v1::PATTERN_BREAKAWAY : shape_.pattern();
  estimate_.scope = own ? v1::SCOPE_SPECIFIC : ScopeOf(baseline, scores_, members_.size());
}

bool Track::Step(const Baseline& baseline) {
  AddToTally(baseline, 0, tally_);
  const float signal = shape_.Signal(baseline.history(view_)[0], members_) / UsualSpread();
  if (!std::isnan(signal)) recovery_.Step(signal);
  return !std::isnan(signal);
}

float Track::ScoreNoise(uint64_t row) const {
  float squares = 0;
  for (const Member member : seed_) squares += scores_[member.channel] * scores_[member.channel];
  const float seed_size = std::sqrt(squares / static_cast<float>(seed_.size()));
  const float bias = kBiasPerRow * std::sqrt(static_cast<float>(row + 1 - estimate_.onset));
  return std::max({1.F, kNoiseShareOfSeed * seed_size, bias});
}

void Track::Review(const Baseline& baseline, uint64_t row, v1::Prior prior,
                   std::span<const uint32_t> taken) {
  scores_ = Scores(baseline);
  for (const uint32_t channel : taken) scores_[channel] = 0;
  const float noise = ScoreNoise(row);
  for (float& score : scores_) score /= noise;
  const std::vector<Named> named = NameChannels(prior, std::span(scores_).first(channels_), seed_);
  members_ = ChooseMembers(scores_, named, seed_);
  Measure(baseline, row);
  Classify(baseline, row + 1 - estimate_.onset);
  estimate_.channels = named;
  Describe(baseline, row);
  next_review_ = row + 1 + std::min((row - first_row_) / 4, kLongestReview);
}

void Track::Describe(const Baseline& baseline, uint64_t row) {
  if (shape_.pattern() != v1::PATTERN_TOGETHER) return;
  const uint64_t lasted = row + 1 - estimate_.onset;
  // One noisy channel widens a sum too, but it is the spread detectors' to describe.
  const auto count = static_cast<float>(members_.size());
  const float products =
      count * (count - 1) / 2 *
      static_cast<float>(std::min<uint64_t>(lasted, baseline.history(view_).rows()));
  const float rise =
      ResidualCorrelation(baseline.history(view_), lasted, members_) - usual_correlation_;
  if (shape_.pattern() == v1::PATTERN_TOGETHER &&
      !(rise * std::sqrt(products) > kRealCorrelation)) {
    estimate_.strength *= kDoubtfulStrength;
  }
}

bool Track::MayHaveBegunAt(uint64_t onset, const Baseline& baseline) const {
  if (std::max(onset, estimate_.onset) - std::min(onset, estimate_.onset) <= kSameOnsetRows)
    return true;
  const size_t rows = first_row_ + 1 - onset;
  const std::vector<float> signal = shape_.Signals(baseline.history(view_), members_);
  if (rows > signal.size()) return estimate_.onset < onset;
  // A few strong rows carry a long stretch of ordinary ones before them.
  if (kSameOnsetShare * static_cast<float>(rows) >
      static_cast<float>(first_row_ + 1 - std::min(estimate_.onset, first_row_)) +
          kOnsetDoubtRows / 2.F)
    return false;
  const ChangeFit best = FitChange(shape_.raises(), signal, UsualSpread(), 1, signal.size());
  return FitChange(shape_.raises(), signal, UsualSpread(), rows, rows).log_ratio >
         std::min(best.log_ratio - kSameOnsetLogRatio, kSameOnsetShare * best.log_ratio);
}

bool Track::Explains(std::span<const Member> channels) const {
  float sum = 0;
  // One channel that is far off must not speak for a whole set.
  for (const Member member : channels)
    sum += member.sign * std::clamp(scores_[member.channel], -kUsualSpreads, kUsualSpreads);
  return std::abs(sum) > kPointedScore * std::sqrt(static_cast<float>(channels.size()));
}

bool Track::Causes(const Track& newer) const {
  const bool correlated =
      shape_.pattern() == v1::PATTERN_TOGETHER || shape_.pattern() == v1::PATTERN_PILE;
  return correlated && newer.shape_.pattern() == v1::PATTERN_SHIFT &&
         members_.size() > newer.seed_.size() &&
         std::ranges::all_of(newer.seed_, [&](Member member) {
           return std::abs(newer.scores_[member.channel]) < kClearScore;
         });
}

void Track::Persist(Archive& archive) {
  archive.Version("track", 1);
  archive("detector", detector_)("view", view_)("shape", shape_)("estimate", estimate_)(
      "first_row", first_row_)("next_review", next_review_)("recovery", recovery_);
  archive("usual_correlation", usual_correlation_)("score", score_)("earliest", earliest_);
  archive.PerChannel("usual_loadings", usual_loadings_);
  archive.PerChannel("sums", tally_.sums);
  archive.PerChannel("weights", tally_.weights);
  archive.PerChannel("scores", scores_);
  archive.Channels("seed", seed_, channels_);
  archive.Channels("members", members_, channels_);
  if (seed_.empty()) seed_ = members_;
}

}  // namespace lockstep
