#include "service/monitor/alarms/shape.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "service/stats/histogram.h"
#include "service/stats/normal.h"
#include "service/stats/row_kernels.h"

namespace lockstep {
namespace {

// A generous variance for whether one ordinary channel lands in a pile.
constexpr float kHitVariance = 0.1F;
constexpr float kSure = 3;

struct MemberSum {
  float sum = 0;
  float squares = 0;
  float count = 0;
};

// √|z|, standardised, is close to N(0,1).
float SizeScore(float residual) { return (std::sqrt(std::abs(residual)) - 0.8222F) / 0.3491F; }

// A move is firm evidence against being stuck, and a repeat is worth its surprise.
float RepeatScore(float surprise) { return surprise <= 0 ? -kSure : std::sqrt(2 * surprise); }
float IsRepeat(float surprise) { return surprise <= 0 ? -kSure : kSure; }

template <float (*kScore)(float)>
void TallyScores(const float* row, Tally& tally) {
  Floats scores(tally.sums.size());
  for (size_t i = 0; i < scores.size(); ++i) scores[i] = kScore(row[i]);
  AddPresent(scores.data(), scores.size(), tally.sums.data(), tally.weights.data());
}

template <typename Score = std::identity>
MemberSum SumMembers(const float* row, std::span<const Member> members, Score score = {}) {
  MemberSum total;
  for (const Member member : members) {
    if (std::isnan(row[member.channel])) continue;
    const float value = score(row[member.channel]);
    total.sum += member.sign * value;
    total.squares += value * value;
    ++total.count;
  }
  return total;
}

// Regresses every channel's residual on the members' sum in `row`. A member is left out of the sum
// that judges it. Taking out the common factors would spread the members' moves to all that share
// those factors, so only the sum may be without them.
void TallyLoadings(const float* row, const float* residuals, std::span<const Member> members,
                   Tally& tally) {
  const MemberSum total = SumMembers(row, members);
  if (total.count == 0) return;
  const float scale = 1 / std::sqrt(total.count);
  const float factor = total.sum * scale;
  AddWeighted(residuals, tally.sums.size(), factor, tally.sums.data(), tally.weights.data());
  for (const Member member : members) {
    const float value = row[member.channel];
    if (std::isnan(value)) continue;
    const float others = factor - member.sign * value * scale;
    tally.sums[member.channel] += residuals[member.channel] * (others - factor);
    tally.weights[member.channel] += others * others - factor * factor;
  }
}

}  // namespace

float Shape::PileCentre(const float* row, std::span<const Member> members) const {
  if (!std::isnan(centre_)) return centre_;
  std::vector<float> values;
  for (const Member member : members) {
    if (!std::isnan(row[member.channel])) values.push_back(row[member.channel]);
  }
  if (values.empty()) return kMissing;
  const auto middle = values.begin() + static_cast<ptrdiff_t>(values.size() / 2);
  std::ranges::nth_element(values, middle);
  return *middle;
}

float Shape::PileChance(float centre) const {
  const double away = std::abs(centre);
  return static_cast<float>(std::max(NormalTail(away - reach_) - NormalTail(away + reach_), 1e-6));
}

float Shape::Signal(const float* row, std::span<const Member> members) const {
  const MemberSum total = pattern_ == v1::PATTERN_SPREAD  ? SumMembers(row, members, SizeScore)
                          : pattern_ == v1::PATTERN_STUCK ? SumMembers(row, members, IsRepeat)
                                                          : SumMembers(row, members);
  if (total.count == 0) return kMissing;
  if (pattern_ != v1::PATTERN_PILE) return total.sum / std::sqrt(total.count);
  const float centre = PileCentre(row, members);
  const auto hits = std::ranges::count_if(
      members, [&](Member member) { return std::abs(row[member.channel] - centre) <= reach_; });
  // The member that is a moving pile's centre is no evidence of it.
  const float expected = total.count * PileChance(centre) + (std::isnan(centre_) ? 1.F : 0.F);
  return (static_cast<float>(hits) - expected) / std::sqrt(total.count * kHitVariance);
}

std::vector<float> Shape::Signals(const RowRing& history, std::span<const Member> members) const {
  std::vector<float> signals(history.rows());
  for (size_t age = 0; age < signals.size(); ++age) signals[age] = Signal(history[age], members);
  return signals;
}

void Shape::AddToTally(const float* row, const float* residuals, std::span<const Member> members,
                       Tally& tally) const {
  if (pattern_ == v1::PATTERN_TOGETHER) {
    TallyLoadings(row, residuals, members, tally);
  } else if (pattern_ == v1::PATTERN_PILE) {
    const float centre = PileCentre(row, members);
    if (std::isnan(centre)) return;
    const float chance = PileChance(centre);
    for (size_t i = 0; i < tally.sums.size(); ++i) {
      tally.sums[i] += std::abs(row[i] - centre) <= reach_ ? 1 : 0;
      tally.weights[i] += std::isnan(row[i]) ? 0 : chance;
    }
  } else if (pattern_ == v1::PATTERN_SPREAD) {
    TallyScores<SizeScore>(row, tally);
  } else if (pattern_ == v1::PATTERN_STUCK) {
    TallyScores<RepeatScore>(row, tally);
  } else {
    AddPresent(row, tally.sums.size(), tally.sums.data(), tally.weights.data());
  }
}

std::vector<float> Shape::Scores(const Tally& tally) const {
  std::vector<float> scores(tally.sums.size());
  if (pattern_ == v1::PATTERN_PILE) {
    std::ranges::transform(tally.sums, tally.weights, scores.begin(), [](float sum, float weight) {
      return weight < kLeastWeight
                 ? 0
                 : std::sqrt(2 * static_cast<float>(ExcessCountEvidence(sum, weight)));
    });
  } else {
    StandardiseSums(tally.sums.data(), tally.weights.data(), scores.size(),
                    pattern_ == v1::PATTERN_STUCK ? 0 : -INFINITY, scores.data());
  }
  return scores;
}

float ResidualCorrelation(const RowRing& history, size_t rows, std::span<const Member> members) {
  double products = 0;
  double squares = 0;
  for (size_t age = 0; age < std::min(rows, history.rows()); ++age) {
    const MemberSum total = SumMembers(history[age], members);
    products += static_cast<double>(total.sum) * total.sum - total.squares;
    squares += static_cast<double>(total.squares) * std::max(total.count - 1, 0.F);
  }
  return squares > 0 ? static_cast<float>(products / squares) : kMissing;
}

}  // namespace lockstep
