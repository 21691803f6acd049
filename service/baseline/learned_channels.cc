#include "service/baseline/learned_channels.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "service/base/parallel.h"
#include "service/baseline/sampling.h"
#include "service/baseline/transform.h"
#include "service/stats/normal.h"

namespace lockstep {
namespace {

// A young block learns from every row, and is refitted when its youngest channel is a sixth older.
constexpr uint64_t kShortestRefit = 8;
constexpr double kMatureRows = 2048;
constexpr uint32_t kMatureSampling = 4;
constexpr uint64_t kMatureRefit = 2048;
constexpr double kRowsToFitAfterCycle = 50;
// The detectors learn from the rest of the warm-up, so residuals start early in it.
constexpr uint64_t kLatestReady = 100;
// Fewer rows than this fit worse than the first model does.
constexpr double kFewestRowsToFit = 12;
// A channel that has repeated itself for this much longer than usual starts again as a constant.
constexpr double kStoppedRun = 32;
// A channel that moves on fewer rows than this share rests. If it comes to rest somewhere new so
// many times within its far memory, it is a set point. Fewer may be a fault and its repair.
constexpr double kRestingMoves = 0.05;
constexpr std::ptrdiff_t kStepsToBeUsual = 3;
constexpr float kLastingRows = 32;
// A new normal counts for at least this many rows, however early it is accepted.
constexpr float kLeastAdoptedRows = 16;
// How far, in standard deviations, a channel may wander before its origin follows it.
constexpr float kFarFromOrigin = 64;

// In standard deviations: how far a channel may get unseen.
constexpr float kReach = 8;
// A new normal whose spread has changed by more than this factor is learned from the start.
constexpr float kLargestGrowth = 30;
// A stationary channel strays about as far from its far mean as from its middle one.
constexpr float kWanderingSpreads = 1.5F;

// A wide row is worked on in parts of so many blocks.
constexpr size_t kPartBlocks = 64;
size_t CountParts(size_t blocks) { return (blocks + kPartBlocks - 1) / kPartBlocks; }

bool IsWithinReach(const Memory<float>& memory, const Forecast<float>& forecast, float value,
                   float rows) {
  if (forecast.persistence <= kWanderingPersistence)
    rows = std::min(rows, 2 / (1 - forecast.persistence));
  const float spread = forecast.spread_base + forecast.spread_gain * memory.swing + forecast.dither;
  return std::abs(value - memory.lag) < kReach * spread * std::sqrt(2 + rows * forecast.carry);
}

// An age, rounded down by up to an eighth of itself or of a mature one.
uint64_t StageOf(double age) {
  const auto rows = static_cast<uint64_t>(std::max(age, 0.0));
  return rows - rows % std::bit_floor(std::clamp<uint64_t>(rows, 8, kMatureRows) / 8);
}

float UsualErrorSize(const SufficientStats& stats) {
  return static_cast<float>(stats.sums.size / stats.sums.products[0]);
}

// As a disk fills: its range is all trend, and its errors are real noise.
bool ClimbsNoisily(const SufficientStats& stats) {
  const double step = std::abs(stats.MeanStep());
  const double error = UsualErrorSize(stats);
  return step > error / 2 && step < 3 * error;
}

}  // namespace

LearnedChannels::LearnedChannels(size_t channels, const v1::Settings& settings,
                                 std::vector<uint32_t> inputs)
    : channels_(channels),
      inputs_(std::move(inputs)),
      ready_after_(std::min(settings.warmup() / 2, kLatestReady)),
      origins_(Padded(channels)),
      gains_(Padded(channels), kMissing),
      blocks_(Padded(channels) / kLanes),
      stats_(channels),
      refit_rows_(blocks_.size()),
      young_(blocks_.size(), 1),
      sample_weights_(young_),
      gap_rows_(channels),
      learning_(Padded(channels), 1),
      held_rows_(channels),

      cycles_(channels, settings),
      values_(kRecentRows, channels),
      shapes_(1, channels, 0),
      references_(blocks_.size()),
      errors_(Padded(channels)),
      held_levels_(errors_),
      plain_errors_(errors_),
      records_(errors_) {
  for (size_t i = 0; i < Padded(channels); ++i) references_[i / kLanes].Start(i % kLanes, 0, 1);
  for (ModelBlock& block : blocks_) block.forecast.spread_base.fill(1);
  for (size_t channel = 0; channel < channels; ++channel) starting_.push_back({channel});
}

size_t LearnedChannels::Step(std::optional<Time> time, const double* values, float* residuals,
                             float* repeats) {
  if (!starting_.empty()) StartChannels(values);
  float* scaled = values_.Advance();

  const size_t unusable = Narrow(values, origins_.data(), gains_.data(), gains_.size(), scaled);
  std::vector<Cycle::Switch> switches;
  const float* cycles = cycles_.Step(time, scaled, learning(), switches);
  for (const Cycle::Switch& change : switches) FollowCycle(change);
  if (has_gaps_) JudgeGaps(scaled, cycles);

  const auto number = static_cast<uint32_t>(rows_);
  const uint8_t* weights = young_.data();
  if (IsSampled(rows_, kMatureSampling)) {
    std::ranges::transform(young_, sample_weights_.begin(),
                           [](uint8_t young) { return young != 0 ? 1 : kMatureSampling; });
    weights = sample_weights_.data();
  }
  StepParts({number, scaled, cycles, learning(), weights, {residuals, errors_.data(), repeats}},
            {scaled, cycles, errors_.data(), learning(), !held_channels_.empty(), residuals,
             weights, held_levels_.data(), plain_errors_.data(), records_.data()});
  for (const uint32_t i : stepping_) {
    residuals[i] = repeats[i] = kMissing;
    plain_errors_[i] = 0;
  }
  cycles_.Watch(totals_.level);
  renewed_ = std::exchange(renewing_, {});
  for (const uint32_t i : held_channels_) {
    held_rows_[i].Add(scaled[i] - cycles[i], errors_[i], UsualErrorSize(stats_[i]));
    // A spike belongs to a channel's tail, but the first rows of a lasting fault do not.
    if (held_rows_[i].rows == kLastingRows) SetLane(blocks_[i / kLanes].sums, i % kLanes, {});
  }
  if (shapes_.rows() == 1 && cycles_.CountShapes() > 0)
    shapes_ = RowRing(kRecentRows, channels_, 0);
  if (shapes_.rows() > 1) std::copy_n(cycles, channels_, shapes_.Advance());
  if (++rows_ % kShortestRefit == 0) RefitDueBlocks();
  return unusable;
}

void LearnedChannels::StepParts(const ModelRow& models, const ReferenceRow& references) {
  part_totals_.resize(CountParts(blocks_.size()));
  ForEachTask(channels_, part_totals_.size(), [&](size_t part) {
    const size_t block = part * kPartBlocks;
    const size_t count = std::min(kPartBlocks, blocks_.size() - block);
    StepModels(std::span(blocks_).subspan(block, count), models, block * kLanes);
    for (const uint32_t input : inputs_) {
      if (input / kLanes / kPartBlocks == part)
        models.scores.residuals[input] = models.scores.repeats[input] = kMissing;
    }
    part_totals_[part] =
        StepReferences(std::span(references_).subspan(block, count), references, block * kLanes);
  });
  totals_ = {};
  for (const ReferenceTotals& part : part_totals_) totals_.Add(part);
}

void LearnedChannels::MarkGap(size_t channel, float rows) {
  gap_rows_[channel] += rows;
  has_gaps_ = true;
}

void LearnedChannels::JudgeGaps(const float* values, const float* cycles) {
  has_gaps_ = false;
  for (size_t i = 0; i < channels_; ++i) {
    if (gap_rows_[i] == 0) continue;
    has_gaps_ |= std::isnan(values[i]);
    if (std::isnan(values[i])) continue;
    ModelBlock& block = blocks_[i / kLanes];
    const bool within_reach =
        IsWithinReach(GetLane(block.memory, i % kLanes), GetLane(block.forecast, i % kLanes),
                      values[i] - cycles[i], std::exchange(gap_rows_[i], 0));
    if (!within_reach) continue;
    block.memory.staleness[i % kLanes] = kAfterGap;
    ReferenceBlock& references = references_[i / kLanes];
    if (block.forecast.persistence[i % kLanes] > kWanderingPersistence)
      references.Move(i % kLanes, values[i] - cycles[i] - references.recent[0][i % kLanes]);
  }
}

void LearnedChannels::StartChannels(const double* values) {
  size_t waiting = 0;
  for (Starting& one : starting_) {
    if (const auto model = one.start.Add(values[one.channel], ready_after_)) {
      Begin(one.channel, *model);
    } else if (Starting& place = starting_[waiting++]; &place != &one) {
      place = one;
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
  stats_[channel] = {};
  cycles_.ForEach([&](Cycle& cycle) { cycle.Restart(channel); });
  SetLane(block.memory, lane, model.memory);
  references_[channel / kLanes].Start(lane, model.memory.slow, static_cast<float>(model.age));
  SetLane(block.forecast, lane, model.forecast);
  SetLane(block.ranks, lane, FitRanks({}));
  SetLane(block.sums, lane, {});
  block.hidden[lane] = model.age < static_cast<double>(ready_after_) ? kMissing : 0;
  WatchClosely(channel);
}

// The model's input has jumped and changed its nature. The old model serves until a new one is
// fitted.
void LearnedChannels::FollowCycle(const Cycle::Switch& change) {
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
  std::erase_if(stepping_, [&](uint32_t i) {
    return blocks_[i / kLanes].memory.run[i % kLanes] > kReferenceRows[kFar] ||
           stats_[i].sums.moves > stats_[i].sums.rows / 2;
  });
  if (std::ranges::min(refit_rows_) > rows_) return;
  ForEachTask(channels_, CountParts(blocks_.size()), [&](size_t part) {
    const size_t end = std::min((part + 1) * kPartBlocks, blocks_.size());
    for (size_t block = part * kPartBlocks; block < end; ++block) {
      if (refit_rows_[block] <= rows_) RefitBlock(block);
    }
  });
}

void LearnedChannels::RefitBlock(size_t block) {
  double youngest = kMatureRows;
  for (size_t i = block * kLanes; i < std::min(channels_, (block + 1) * kLanes); ++i) {
    if (std::isnan(gains_[i])) continue;
    const double age = stats_[i].age;
    if (learning_[i] != 0) Absorb(i);
    RefitForecast(i);
    // Ranks are slow to fit, and a young neighbour is no reason to fit an old channel's again.
    if (StageOf(stats_[i].age) != StageOf(age)) RefitRanks(i);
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

void LearnedChannels::RefitForecast(size_t channel) {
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
  if (const float share = UsualErrorSize(stats) / static_cast<float>(kMeanAbsNormal) / resolution;
      share < 1 && !ClimbsNoisily(stats)) {
    forecast.dither = std::max(forecast.dither, std::sqrt(12.F) * resolution);
    forecast.repeat_surprise *= share * share;
  }
  SetLane(block.forecast, lane, forecast);

  if (stats.age + ChannelStart::kValues >= static_cast<double>(ready_after_)) {
    block.hidden[lane] = 0;
  }
}

void LearnedChannels::RefitRanks(size_t channel) {
  if (stats_[channel].age < kFewestRowsToFit) return;
  SetLane(blocks_[channel / kLanes].ranks, channel % kLanes, FitRanks(stats_[channel].sums));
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
  const float growth = held.rows > kLeastAdoptedRows ? held.error_size / UsualErrorSize(stats) : 1;
  const bool rescaled = !(growth < kLargestGrowth && growth > 1 / kLargestGrowth);
  if (CountStep(channel, stopped || stats.sums.moves < kRestingMoves * stats.sums.rows)) return;
  if (stats.age < kFewestRowsToFit || stopped || rescaled) return Restart(channel);
  if (held.rows > 0) Adopt(channel, held);
  stats.FadeTo(held.rows > 0 ? std::max(held.rows, kLeastAdoptedRows) : HeldRows::kMemoryRows);
  if (held.rows == 0) references_[channel / kLanes].Adopt(channel % kLanes, 1);
  RefitForecast(channel);
  RefitRanks(channel);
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

void LearnedChannels::Rescale(uint32_t channel, float factor) {
  blocks_[channel / kLanes].memory.swing[channel % kLanes] *= factor;
  references_[channel / kLanes].recent_variance[channel % kLanes] *= factor * factor;
}

void LearnedChannels::Restart(uint32_t channel) {
  if (std::isnan(gains_[channel])) {
    const auto starting = std::ranges::find(starting_, channel, &Starting::channel);
    if (starting != starting_.end()) starting->start = {};
    return;
  }
  gains_[channel] = kMissing;
  values_.Fill(channel, kMissing);
  renewing_.push_back(channel);
  starting_.push_back({channel});
}

void LearnedChannels::Adopt(size_t channel, const HeldRows& held) {
  ModelBlock& block = blocks_[channel / kLanes];
  const size_t lane = channel % kLanes;
  SufficientStats& stats = stats_[channel];
  const float usual_size = UsualErrorSize(stats);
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

void LearnedChannels::Hold(std::vector<uint32_t> channels) {
  for (const uint32_t channel : held_channels_) learning_[channel] = 1;
  for (const uint32_t channel : channels) learning_[channel] = 0;
  for (const uint32_t channel : held_channels_) {
    if (learning_[channel] != 0) held_rows_[channel] = {};
  }
  std::ranges::sort(channels);
  channels.erase(std::unique(channels.begin(), channels.end()), channels.end());
  held_channels_ = std::move(channels);
}

Reading LearnedChannels::Read(uint32_t channel, size_t age) const {
  const double unit = 1 / gains_[channel];
  return {origins_[channel] + values_[age][channel] * unit,
          shapes_[shapes_.rows() > 1 ? age : 0][channel] * unit};
}

void LearnedChannels::ReadValues(uint32_t channel, size_t first_age,
                                 std::span<double> values) const {
  const double unit = 1 / gains_[channel];
  for (size_t i = 0; i < values.size(); ++i)
    values[i] = origins_[channel] + values_[first_age + i][channel] * unit;
}

// The slowest reference that the channel has clearly left, since the faster ones have followed it
// part of the way.
Expectation LearnedChannels::Expect(uint32_t channel) const {
  const ReferenceBlock& block = references_[channel / kLanes];
  const size_t lane = channel % kLanes;
  const auto spread = [&](Reference which) { return std::sqrt(block.variances[which][lane]); };
  const auto has_left = [&](Reference which) {
    return std::abs(block.recent[0][lane] - block.means[which][lane]) >
           kUsualSpreads * spread(which);
  };
  constexpr std::array kSlowestFirst = {kFar, kMid, kNear, kForecast};
  const auto left = std::ranges::find_if(kSlowestFirst, has_left);
  // Unless the channel wanders, its far mean is the best guess whatever it has left.
  const bool wanders = spread(kFar) > kWanderingSpreads * spread(kMid);
  const Reference which = !wanders ? kFar : left != kSlowestFirst.end() ? *left : kMid;
  const double unit = std::isnan(gains_[channel]) ? 0 : 1 / gains_[channel];
  const double centre = origins_[channel] + block.means[kFar][lane] * unit;
  const double reach = kUsualSpreads * spread(kFar) * unit;
  return {origins_[channel] + block.means[which][lane] * unit,
          std::max(spread(which), spread(kMid)) * unit, centre - reach, centre + reach};
}

double LearnedChannels::RecentValue(uint32_t channel) const {
  return origins_[channel] +
         references_[channel / kLanes].means[kNear][channel % kLanes] / gains_[channel] +
         Read(channel, 0).cycles;
}

double LearnedChannels::UsualError(uint32_t channel) const {
  return UsualErrorSize(stats_[channel]) / kMeanAbsNormal / gains_[channel];
}

double LearnedChannels::ShareWithMemory() const {
  double count = 0;
  for (const ModelBlock& block : blocks_) {
    for (const float carry : block.forecast.carry) count += carry > 0 ? 1 : 0;
  }
  return count / static_cast<double>(channels_);
}

std::vector<Waiting> LearnedChannels::WaitingChannels() const {
  std::vector<Waiting> waiting;
  waiting.reserve(starting_.size());
  for (const auto& [channel, start] : starting_) {
    waiting.push_back(
        {static_cast<uint32_t>(channel), start.seen(), ready_after_, start.constant()});
  }
  for (uint32_t i = 0; i < channels_; ++i) {
    const ModelBlock& block = blocks_[i / kLanes];
    if (std::isnan(gains_[i]) || block.hidden[i % kLanes] == 0) continue;
    const double seen =
        ChannelStart::kValues + std::max(stats_[i].age, 0.0) + block.sums.rows[i % kLanes];
    waiting.push_back(
        {i, std::min(static_cast<uint64_t>(seen), ready_after_ - 1), ready_after_, false});
  }
  std::ranges::sort(waiting, {}, &Waiting::channel);
  return waiting;
}

void LearnedChannels::Persist(Archive& archive) {
  archive.Version("learned baseline", 1);
  archive("rows", rows_)("cycles", cycles_)("values", values_);
  bool has_shapes = shapes_.rows() > 1;
  archive("has_shapes", has_shapes);
  if (archive.restoring() && has_shapes) shapes_ = RowRing(kRecentRows, channels_, 0);
  if (has_shapes) archive("shapes", shapes_);
  archive.PerLane("references", references_);
  archive.Channels("renewed", renewing_, channels_);
  archive("has_gaps", has_gaps_);
  archive.PerChannel("gap_rows", gap_rows_);
  archive.PerChannel("origins", origins_);
  archive.PerChannel("gains", gains_);
  archive.PerChannel("stats", stats_);
  archive.PerChannel("learning", learning_);
  archive.PerChannel("held_rows", held_rows_);
  archive.PerLane("blocks", blocks_);
  if (archive.Has("steps")) {
    archive.Channels("steps", steps_, channels_);
    archive.Channels("stepping", stepping_, channels_);
  }
  archive.Channels("held_channels", held_channels_, channels_);
  archive.Channels("starting", starting_, channels_);
  if (archive.map() == nullptr) return void(archive("refit_rows", refit_rows_)("young", young_));
  for (size_t channel = 0; channel < channels_; ++channel) {
    if (archive.map()->sources[channel] == ChannelMap::kNone) starting_.push_back({channel});
  }
}

}  // namespace lockstep
