#include "service/baseline/learned_channels.h"

#include <algorithm>
#include <cmath>

#include "service/base/parallel.h"
#include "service/baseline/sampling.h"
#include "service/baseline/transform.h"
#include "service/stats/normal.h"

namespace lockstep {
namespace {

// A young block learns from every row, and a mature one from one in so many.
constexpr uint32_t kMatureSampling = 4;
// The detectors learn from the rest of the warm-up, so residuals start early in it.
constexpr uint64_t kLatestReady = 100;
constexpr float kLastingRows = 32;
// In standard deviations: how far a channel may get unseen.
constexpr float kReach = 8;
// A stationary channel strays about as far from its far mean as from its middle one.
constexpr float kWanderingSpreads = 1.5F;

// A wide row is worked on in parts of so many blocks.
constexpr size_t kPartBlocks = 64;

bool IsWithinReach(const Memory<float>& memory, const Forecast<float>& forecast, float value,
                   float rows) {
  if (forecast.persistence <= kWanderingPersistence)
    rows = std::min(rows, 2 / (1 - forecast.persistence));
  const float spread = forecast.spread_base + forecast.spread_gain * memory.swing + forecast.dither;
  return std::abs(value - memory.lag) < kReach * spread * std::sqrt(2 + rows * forecast.carry);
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
      records_(errors_),
      part_totals_((blocks_.size() + kPartBlocks - 1) / kPartBlocks) {
  for (size_t i = 0; i < Padded(channels); ++i) {
    references_[i / kLanes].Start(i % kLanes, 0, 1);
    blocks_[i / kLanes].Vacate(i % kLanes);
  }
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
    held_rows_[i].Add(scaled[i] - cycles[i], errors_[i], stats_[i].UsualErrorSize());
    // A spike belongs to a channel's tail, but the first rows of a lasting fault do not.
    if (held_rows_[i].rows == kLastingRows) SetLane(blocks_[i / kLanes].sums, i % kLanes, {});
  }
  if (shapes_.rows() == 1 && cycles_.CountShapes() > 0)
    shapes_ = RowRing(kRecentRows, channels_, 0);
  if (shapes_.rows() > 1) std::copy_n(cycles, channels_, shapes_.Advance());
  ++rows_;
  RefitDueBlocks();
  return unusable;
}

void LearnedChannels::ForEachPart(std::function_ref<void(size_t, size_t)> run) const {
  ForEachTask(channels_, part_totals_.size(), [&](size_t part) {
    run(part * kPartBlocks, std::min(kPartBlocks, blocks_.size() - part * kPartBlocks));
  });
}

void LearnedChannels::StepParts(const ModelRow& models, const ReferenceRow& references) {
  ForEachPart([&](size_t block, size_t count) {
    StepModels(std::span(blocks_).subspan(block, count), models, block * kLanes);
    const auto part_of = [](uint32_t channel) { return channel / kLanes / kPartBlocks; };
    for (const uint32_t input : std::ranges::equal_range(inputs_, block / kPartBlocks, {}, part_of))
      models.scores.residuals[input] = models.scores.repeats[input] = kMissing;
    part_totals_[block / kPartBlocks] =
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

void LearnedChannels::Renew(uint32_t channel) {
  renewing_.push_back(channel);
  // Those extremes have swollen this variance, but not the model's.
  const auto error = static_cast<float>(stats_[channel].UsualErrorSize() / kMeanAbsNormal);
  float& variance = references_[channel / kLanes].variances[kForecast][channel % kLanes];
  if (error * error < variance) variance = std::max(error * error, kLeastVariance);
}

void LearnedChannels::Rescale(uint32_t channel, float factor) {
  blocks_[channel / kLanes].memory.swing[channel % kLanes] *= factor;
  references_[channel / kLanes].recent_variance[channel % kLanes] *= factor * factor;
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
  return stats_[channel].UsualErrorSize() / kMeanAbsNormal / gains_[channel];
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
