#include "service/baseline/learned_channels.h"

#include <algorithm>
#include <cmath>

#include "service/baseline/transform.h"

namespace lockstep {
namespace {

// A block is refitted when its youngest channel is a sixth older, within these bounds.
constexpr uint64_t kShortestRefit = 8;
constexpr double kLongestRefit = 512;
// Fewer rows than this fit worse than the first model does.
constexpr double kFewestRowsToFit = 12;
// How far, in standard deviations, a channel may wander before its origin follows it.
constexpr float kFarFromOrigin = 64;

}  // namespace

LearnedChannels::LearnedChannels(size_t channels, uint64_t ready_after)
    : channels_(channels),
      ready_after_(ready_after),
      origins_(Padded(channels)),
      gains_(Padded(channels), kMissing),
      blocks_(Padded(channels) / kLanes),
      experience_(channels),
      refit_rows_(blocks_.size()),
      values_(kRecentRows, channels),
      forecasts_(kRecentRows, channels) {
  for (ModelBlock& block : blocks_) block.forecast.spread_base.fill(1);
  for (size_t channel = 0; channel < channels; ++channel) starting_.emplace_back(channel);
  Hold({});
}

size_t LearnedChannels::Step(const double* values, float* residuals) {
  if (!starting_.empty()) StartChannels(values);
  float* scaled = values_.Advance();
  const size_t unusable = Narrow(values, origins_.data(), gains_.data(), gains_.size(), scaled);
  StepModels(blocks_, static_cast<uint32_t>(rows_), scaled, forecasts_.Advance(), residuals);
  if (++rows_ % kShortestRefit == 0) RefitDueBlocks();
  return unusable;
}

void LearnedChannels::StartChannels(const double* values) {
  size_t waiting = 0;
  for (ChannelStart& start : starting_) {
    if (const auto model = start.Add(values[start.channel()])) {
      Begin(start.channel(), *model);
    } else if (ChannelStart& place = starting_[waiting++]; &place != &start) {
      place = start;
    }
  }
  starting_.resize(waiting);
  if (starting_.empty()) starting_.shrink_to_fit();
}

void LearnedChannels::Begin(size_t channel, const FirstModel& model) {
  ModelBlock& block = blocks_[channel / kLanes];
  const size_t lane = channel % kLanes;
  origins_[channel] = model.origin;
  gains_[channel] = 1 / model.unit;
  experience_[channel] = {};
  SetLane(block.memory, lane, model.memory);
  SetLane(block.forecast, lane, model.forecast);
  SetLane(block.ranks, lane, FitRanks({}));
  SetLane(block.sums, lane, {});
  block.hidden[lane] = model.age < static_cast<double>(ready_after_) ? kMissing : 0;
  refit_rows_[channel / kLanes] = rows_;
}

void LearnedChannels::RefitDueBlocks() {
  for (size_t block = 0; block < blocks_.size(); ++block) {
    if (refit_rows_[block] > rows_) continue;
    double wait = kLongestRefit;
    for (size_t i = block * kLanes; i < std::min(channels_, (block + 1) * kLanes); ++i) {
      if (std::isnan(gains_[i])) continue;
      Refit(i);
      wait = std::min(wait, experience_[i].age / 6);
    }
    refit_rows_[block] = rows_ + static_cast<uint64_t>(wait);
  }
}

void LearnedChannels::Refit(size_t channel) {
  ModelBlock& block = blocks_[channel / kLanes];
  const size_t lane = channel % kLanes;
  if (block.sums.rows[lane] == 0) return;
  Experience& experience = experience_[channel];
  experience.Add(GetLane(block.sums, lane));
  SetLane(block.sums, lane, {});
  if (experience.age < kFewestRowsToFit) return;

  const float level = block.memory.slow[lane];
  if (std::abs(level) > kFarFromOrigin * block.forecast.spread_base[lane]) {
    MoveOrigin(channel, level);
  }
  SetLane(block.forecast, lane, FitForecast(experience));
  SetLane(block.ranks, lane, FitRanks(experience.sums));
  if (experience.age + ChannelStart::kValues >= static_cast<double>(ready_after_)) {
    block.hidden[lane] = 0;
  }
}

void LearnedChannels::MoveOrigin(size_t channel, float offset) {
  origins_[channel] += offset / gains_[channel];
  experience_[channel].MoveOrigin(offset);
  Memory<Lanes>& memory = blocks_[channel / kLanes].memory;
  for (Lanes* level : {&memory.previous, &memory.lag, &memory.fast, &memory.slow}) {
    (*level)[channel % kLanes] -= offset;
  }
  for (size_t age = 0; age < kRecentRows; ++age) {
    values_[age][channel] -= offset;
    forecasts_[age][channel] -= offset;
  }
}

void LearnedChannels::Hold(std::span<const uint32_t> channels) {
  for (ModelBlock& block : blocks_) block.learning.fill(1);
  for (const uint32_t channel : channels) blocks_[channel / kLanes].learning[channel % kLanes] = 0;
}

void LearnedChannels::Restart(uint32_t channel) {
  if (std::isnan(gains_[channel])) return;
  gains_[channel] = kMissing;
  values_.Fill(channel, kMissing);
  starting_.emplace_back(channel);
}

Comparison LearnedChannels::Compare(uint32_t channel, size_t rows) const {
  double sum = 0;
  double count = 0;
  double forecast = 0;
  for (size_t age = 0; age < kRecentRows && (age < rows || count == 0); ++age) {
    if (std::isnan(values_[age][channel])) continue;
    sum += values_[age][channel];
    ++count;
    forecast = forecasts_[age][channel];
  }
  return {origins_[channel] + sum / count / gains_[channel],
          origins_[channel] + forecast / gains_[channel]};
}

void LearnedChannels::Persist(Archive& archive) {
  archive.Version("learned baseline", 1);
  archive(rows_, origins_, gains_, blocks_, experience_, refit_rows_, values_, forecasts_);
  archive.Resized(starting_);
  for (const ChannelStart& start : starting_) archive.Require(start.channel() < channels_);
}

}  // namespace lockstep
