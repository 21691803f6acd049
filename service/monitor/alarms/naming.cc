#include "service/monitor/alarms/naming.h"

#include <algorithm>
#include <cmath>

#include "service/stats/mixture/rule.h"
#include "service/stats/row_kernels.h"

namespace lockstep {
namespace {

// The log of the prior odds that a channel of the seed is in the event.
constexpr float kSeedLogOdds = 1.5F;
constexpr float kLeastShareOfSeed = 0.5F;

// The first wins when none shows anything.
constexpr std::array<uint32_t, 4> kDecisionWindows = {16, 64, 4, 1};

float UpperQuartile(std::span<const float> scores, std::span<const Member> seed) {
  std::vector<float> sizes(seed.size());
  std::ranges::transform(seed, sizes.begin(),
                         [&](Member m) { return std::abs(scores[m.channel]); });
  const auto quartile = sizes.begin() + std::ssize(sizes) * 3 / 4;
  std::ranges::nth_element(sizes, quartile);
  return *quartile;
}

Floats StandardSums(const RowRing& residuals, size_t rows) {
  Floats sums(residuals.width());
  Floats counts(sums);
  Floats scores(sums);
  for (size_t age = 0; age < rows; ++age) {
    AddPresent(residuals[age], sums.size(), sums.data(), counts.data());
  }
  TakeStandardSums(sums.data(), counts.data(), sums.size(), scores.data());
  std::ranges::replace_if(scores, [](float x) { return std::isnan(x); }, 0);
  return scores;
}

}  // namespace

std::vector<Named> NameChannels(v1::Prior prior, std::span<const float> scores,
                                std::span<const Member> seed) {
  std::vector<bool> in_seed(scores.size());
  // A seed is chosen for looking involved, so those far behind its best get no benefit of the
  // doubt.
  const float least = kLeastShareOfSeed * UpperQuartile(scores, seed);
  for (const Member member : seed)
    in_seed[member.channel] = member.sign * scores[member.channel] >= least;
  const Rule& rule = Rule::Near(prior, CountTau(scores));
  // A young event shows little in any one channel, so the seed's signals are counted generously.
  const auto leaning =
      std::ranges::count_if(seed, [&](Member m) { return m.sign * scores[m.channel] > 1; });
  const double seed_tau = static_cast<double>(leaning) / static_cast<double>(seed.size());
  const Rule& seed_rule = Rule::Near(prior, std::max(rule.tau(), seed_tau));

  std::vector<Named> named;
  for (uint32_t i = 0; i < scores.size(); ++i) {
    if (std::abs(scores[i]) < rule.surely_noise() && !in_seed[i]) continue;
    const float weight = (in_seed[i] ? seed_rule : rule).Weight(scores[i]);
    if (weight > 0.5F) named.push_back({i, scores[i], weight});
  }
  if (named.empty()) {
    const uint32_t best =
        std::ranges::max(seed, {}, [&](Member m) { return std::abs(scores[m.channel]); }).channel;
    named.push_back({best, scores[best], seed_rule.Weight(scores[best])});
  }
  return named;
}

std::vector<Member> ChooseMembers(std::span<const float> scores, std::span<const Named> named,
                                  std::span<const Member> seed) {
  std::vector<bool> is_named(scores.size());
  std::vector<Member> members;
  for (const Named& one : named) {
    is_named[one.channel] = true;
    members.push_back({one.channel, std::copysign(1.F, one.score)});
  }
  float typical = 0;
  for (const Member member : seed) typical += member.sign * scores[member.channel];
  typical = std::max(typical / static_cast<float>(seed.size()), 0.1F);
  const float cut = typical / 2 - kSeedLogOdds / typical;
  for (const Member member : seed) {
    if (!is_named[member.channel] && member.sign * scores[member.channel] > cut) {
      members.push_back(member);
    }
  }
  return members;
}

v1::Decisions DecideChannels(v1::Prior prior, const RowRing& residuals, size_t channels) {
  v1::Decisions decisions;
  const float cut = 2 * std::log(static_cast<float>(channels)) + 4;
  Floats scores;
  float most = -1;
  for (const uint32_t rows : kDecisionWindows) {
    Floats candidate = StandardSums(residuals, rows);
    float excess = 0;
    for (const float x : candidate) excess += std::max(x * x - cut, 0.F);
    if (excess <= most) continue;
    most = excess;
    scores = std::move(candidate);
    decisions.set_window_rows(rows);
  }
  scores.resize(channels);
  const Rule& rule = Rule::Near(prior, CountTau(scores));
  decisions.set_tau(rule.tau());
  for (const float score : scores) {
    v1::Decision& decision = *decisions.add_channels();
    decision.set_score(score);
    decision.set_weight(rule.Weight(score));
    decision.set_signal(rule.IsSignal(score));
  }
  return decisions;
}

}  // namespace lockstep
