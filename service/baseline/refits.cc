// When and how LearnedChannels changes a model: in turn, for a new cycle, and for a new normal.
#include <algorithm>
#include <cmath>

#include "service/baseline/learned_channels.h"
#include "service/stats/normal.h"

namespace lockstep {
namespace {

// A young block is refitted when its youngest channel is a sixth older. A channel that has aged by
// less than this share is passed over.
constexpr double kLeastNews = 1.0 / 24;
constexpr uint64_t kShortestRefit = 8;
constexpr double kMatureRows = 2048;
constexpr uint64_t kMatureRefit = 2048;
constexpr double kRowsToFitAfterCycle = 50;
// Fewer rows than this fit worse than the first model does.
constexpr double kFewestRowsToFit = 12;
// A channel that has repeated itself for this much longer than usual starts again as a constant.
constexpr double kStoppedRun = 32;
// A channel that moves on fewer rows than this share rests. If it comes to rest somewhere new so
// many times within its far memory, it is a set point. Fewer may be a fault and its repair.
constexpr double kRestingMoves = 0.05;
constexpr std::ptrdiff_t kStepsToBeUsual = 3;
// A new normal counts for at least this many rows, however early it is accepted.
constexpr float kLeastAdoptedRows = 16;
// How far, in standard deviations, a channel may wander before its origin follows it.
constexpr float kFarFromOrigin = 64;

// A new normal whose spread has changed by more than this factor is learned from the start.
constexpr float kLargestGrowth = 30;

// Unlike an interpolated channel. Either its forecast holds back from the last value to average
// the noise out, or it climbs by uneven steps, as a disk fills.
bool HasRealNoise(const SufficientStats& stats, const Forecast<float>& forecast) {
  constexpr float kLeastHeldBack = 0.3F;
  const double step = std::abs(stats.MeanStep());
  const double error = stats.UsualErrorSize();
  return forecast.slopes[1] < -kLeastHeldBack || (step > error / 2 && step < 3 * error);
}

}  // namespace

// The model's input has jumped and changed its nature. The old model serves until a new one is
// fitted.
void LearnedChannels::FollowCycle(const Cycle::Switch& change) {
  if (std::isnan(gains_[change.channel])) return;
  ModelBlock& block = blocks_[change.channel / kLanes];
  const size_t lane = change.channel % kLanes;
  block.memory.lag[lane] += change.change;
  block.memory.fast[lane] = block.memory.slow[lane] = block.memory.lag[lane];
  ReferenceBlock& references = references_[change.channel / kLanes];
  references.Move(lane, change.change);
  references.quick[lane] = block.memory.lag[lane];
  references.Adopt(lane, 1);
  references.variance_rows[lane] = 1;
  renewing_.push_back(change.channel);
  Absorb(change.channel);
  stats_[change.channel].FadeTo(kFewestRowsToFit);
  stats_[change.channel].age = -kRowsToFitAfterCycle;
  WatchClosely(change.channel);
}

void LearnedChannels::WatchClosely(size_t channel) {
  refit_rows_[channel / kLanes] = rows_;
  young_[channel / kLanes] = 1;
}

void LearnedChannels::RefitDueBlocks() {
  if (rows_ % kShortestRefit != 0) return;
  std::erase_if(stepping_, [&](uint32_t i) {
    return blocks_[i / kLanes].memory.run[i % kLanes] > kReferenceRows[kFar] ||
           stats_[i].sums.moves > stats_[i].sums.rows / 2;
  });
  if (std::ranges::min(refit_rows_) > rows_) return;
  ForEachPart([&](size_t first, size_t count) {
    for (size_t block = first; block < first + count; ++block) {
      if (refit_rows_[block] <= rows_) RefitBlock(block);
    }
  });
}

void LearnedChannels::RefitBlock(size_t block) {
  double youngest = kMatureRows;
  for (size_t i = block * kLanes; i < std::min(channels_, (block + 1) * kLanes); ++i) {
    if (std::isnan(gains_[i])) continue;
    if (learning_[i] != 0 &&
        blocks_[block].sums.rows[i % kLanes] >= kLeastNews * std::min(stats_[i].age, kMatureRows)) {
      Absorb(i);
      Refit(i);
    }
    youngest = std::clamp(stats_[i].age, 0.0, youngest);
  }
  young_[block] = youngest < kMatureRows ? 1 : 0;
  refit_rows_[block] =
      rows_ + (young_[block] != 0 ? static_cast<uint64_t>(youngest / 6) : kMatureRefit);
}

void LearnedChannels::Absorb(size_t channel) {
  Sums<Lanes>& sums = blocks_[channel / kLanes].sums;
  if (sums.rows[channel % kLanes] == 0) return;
  stats_[channel].Add(GetLane(sums, channel % kLanes));
  SetLane(sums, channel % kLanes, {});
}

void LearnedChannels::Refit(size_t channel) {
  ModelBlock& block = blocks_[channel / kLanes];
  const size_t lane = channel % kLanes;
  const SufficientStats& stats = stats_[channel];
  if (stats.age < kFewestRowsToFit) return;

  const float level = block.memory.slow[lane];
  if (std::abs(level) > kFarFromOrigin * block.forecast.spread_base[lane]) {
    MoveOrigin(channel, level);
  }
  Forecast<float> forecast = FitForecast(stats);
  const float resolution =
      kResolution * std::sqrt(references_[channel / kLanes].variances[kFar][lane]);
  // A channel whose errors are finer than that is blurred to it, and may well seem to stand still.
  if (const float share = stats.UsualErrorSize() / static_cast<float>(kMeanAbsNormal) / resolution;
      share < 1 && !HasRealNoise(stats, forecast)) {
    forecast.dither = std::max(forecast.dither, std::sqrt(12.F) * resolution);
    forecast.repeat_surprise *= share * share;
  }
  SetLane(block.forecast, lane, forecast);
  SetLane(block.ranks, lane, FitRanks(stats.sums));
  if (stats.age + ChannelStart::kValues >= static_cast<double>(ready_after_)) {
    block.hidden[lane] = 0;
  }
}

void LearnedChannels::MoveOrigin(size_t channel, float offset) {
  origins_[channel] += offset / gains_[channel];
  stats_[channel].MoveOrigin(offset);
  held_rows_[channel].level -= offset;
  cycles_.ForEach([&](Cycle& cycle) { cycle.MoveLevel(channel, -offset); });
  ModelBlock& block = blocks_[channel / kLanes];
  Memory<Lanes>& memory = block.memory;
  for (Lanes* level : {&memory.previous, &memory.lag, &memory.fast, &memory.slow}) {
    (*level)[channel % kLanes] -= offset;
  }
  references_[channel / kLanes].Move(channel % kLanes, -offset);
  for (size_t age = 0; age < kRecentRows; ++age) values_[age][channel] -= offset;
}

void LearnedChannels::Relearn(uint32_t channel) {
  if (std::isnan(gains_[channel])) return;
  const Memory<float> present = GetLane(blocks_[channel / kLanes].memory, channel % kLanes);
  Absorb(channel);
  SufficientStats& stats = stats_[channel];
  const bool stopped = present.run > kStoppedRun + stats.sums.runs / stats.sums.rows;
  const HeldRows held = std::exchange(held_rows_[channel], {});
  const float growth = held.rows > kLeastAdoptedRows ? held.error_size / stats.UsualErrorSize() : 1;
  const bool rescaled = !(growth < kLargestGrowth && growth > 1 / kLargestGrowth);
  if (CountStep(channel, stopped || stats.sums.moves < kRestingMoves * stats.sums.rows)) return;
  if (stats.age < kFewestRowsToFit || stopped || rescaled) return Restart(channel);
  if (held.rows > 0) Adopt(channel, held);
  stats.FadeTo(held.rows > 0 ? std::max(held.rows, kLeastAdoptedRows) : HeldRows::kMemoryRows);
  if (held.rows == 0) references_[channel / kLanes].Adopt(channel % kLanes, 1);
  Refit(channel);
  WatchClosely(channel);
}

bool LearnedChannels::CountStep(uint32_t channel, bool rests) {
  std::erase_if(steps_, [&](const NewRest& step) {
    return static_cast<float>(rows_ - step.row) > kReferenceRows[kFar];
  });
  if (!rests) return false;
  steps_.push_back({channel, rows_});
  if (std::ranges::count(steps_, channel, &NewRest::channel) < kStepsToBeUsual) return false;
  if (!std::ranges::contains(stepping_, channel)) stepping_.push_back(channel);
  return true;
}

void LearnedChannels::Restart(uint32_t channel) {
  if (std::isnan(gains_[channel])) {
    const auto starting = std::ranges::find(starting_, channel, &Starting::channel);
    if (starting != starting_.end()) starting->start = {};
    return;
  }
  gains_[channel] = kMissing;
  blocks_[channel / kLanes].Vacate(channel % kLanes);
  values_.Fill(channel, kMissing);
  renewing_.push_back(channel);
  starting_.push_back({channel});
}

void LearnedChannels::Adopt(size_t channel, const HeldRows& held) {
  ModelBlock& block = blocks_[channel / kLanes];
  const size_t lane = channel % kLanes;
  SufficientStats& stats = stats_[channel];
  const float usual_size = stats.UsualErrorSize();
  const float ratio = held.error_size / usual_size;
  const bool grown =
      held.rows > kLeastAdoptedRows &&
      std::abs(std::log(ratio)) * std::sqrt(std::min(held.rows, HeldRows::kErrorRows)) > 2;
  const float growth = grown ? ratio : 1;
  // The mean since the alarm is the steadier estimate, unless the channel has moved on from it.
  const float latest = block.memory.slow[lane];
  const bool moved_on =
      held.rows > 1 / kSlowRate * 4 && std::abs(latest - held.level) > usual_size * growth;
  const float level = moved_on ? latest : held.level;

  stats.Adopt(level, growth);
  cycles_.ForEach([&](Cycle& cycle) { cycle.Relearn(channel); });
  block.memory.fast[lane] = block.memory.slow[lane] = level;
  block.memory.swing[lane] = usual_size * growth;
  references_[channel / kLanes].Adopt(lane, growth);
}

}  // namespace lockstep
