// The models of all of a stream's channels, through their lives: starting, learning and held.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <utility>
#include <vector>

#include "service/base/archive.h"
#include "service/base/time.h"
#include "service/baseline/channel_fit.h"
#include "service/baseline/channel_model.h"
#include "service/baseline/channel_start.h"
#include "service/baseline/cycles.h"
#include "service/baseline/held_rows.h"
#include "service/baseline/references.h"
#include "service/baseline/row_ring.h"

namespace lockstep {

// One channel on one row, in the user's units after the transform.
struct Reading {
  double value;
  double cycles;  // the part of it that they explain, and its companions
};

// What a channel would be, less its cycles, and how far it usually strays from that.
struct Expectation {
  double level = 0;
  double spread = 1;
  // All that is usual for it, which is wider for a channel that wanders.
  double lowest = -kUsualSpreads;
  double highest = kUsualSpreads;

  LOCKSTEP_FIELDS(Expectation, level, spread, lowest, highest)
};

// A channel that gives no scores yet.
struct Waiting {
  uint32_t channel;
  uint64_t values_seen;
  uint64_t values_needed;
  bool constant;
};

class LearnedChannels {
 public:
  // Enough to tell a usual correlation from the rows before an onset.
  static constexpr size_t kRecentRows = 192;

  // The `inputs`, in the scan order, give no scores.
  LearnedChannels(size_t channels, const v1::Settings& settings, std::vector<uint32_t> inputs);

  // Takes a row of transformed values. Returns how many were too large to use.
  size_t Step(std::optional<Time> time, const double* values, float* residuals, float* repeats);

  // Of the newest row; see references.h.
  const float* plain_errors() const { return plain_errors_.data(); }
  float surge() const { return totals_.surge(); }
  bool has_jumps() const { return totals_.largest_excess > 0; }
  const float* records() const { return records_.data(); }
  float largest_record() const { return totals_.record; }
  const float* departures(Departure kind) const {
    return (kind == kJump ? errors_ : held_levels_).data();
  }
  std::span<const ReferenceBlock> references() const { return references_; }
  // The channels whose past has stopped describing them, as of that row.
  std::span<const uint32_t> renewed() const { return renewed_; }

  // The channel has gone unseen for so many rows. Its next value is judged only if it is further
  // than the channel could have got in that time.
  void MarkGap(size_t channel, float rows);

  // Learns nothing from these channels, and again from all others.
  void Hold(std::vector<uint32_t> channels);
  // Per channel: 1, or 0 while it is held.
  const float* learning() const { return learning_.data(); }

  // Takes a channel's present level and spread as normal.
  void Relearn(uint32_t channel);

  // Learns the channel from the start.
  void Restart(uint32_t channel);
  // Its past extremes no longer describe it.
  void Renew(uint32_t channel);
  // Its errors are about to be this many times as large.
  void Rescale(uint32_t channel, float factor);
  void Settle(uint32_t channel) { references_[channel / kLanes].Settle(channel % kLanes); }

  Reading Read(uint32_t channel, size_t age) const;
  void ReadValues(uint32_t channel, size_t first_age, std::span<double> values) const;
  Expectation Expect(uint32_t channel) const;
  // In the user's units: that level and its mean of late, each with its latest cycles, and the
  // spread of its forecast's errors.
  double UsualValue(uint32_t channel) const {
    return Expect(channel).level + Read(channel, 0).cycles;
  }
  double RecentValue(uint32_t channel) const;
  double UsualError(uint32_t channel) const;
  bool IsDithered(uint32_t channel) const {
    return blocks_[channel / kLanes].forecast.dither[channel % kLanes] > 0;
  }

  // The share of the channels whose past helps to forecast them.
  double ShareWithMemory() const;
  std::vector<Waiting> WaitingChannels() const;
  const Cycles& cycles() const { return cycles_; }
  void Persist(Archive& archive);

 private:
  struct Starting {
    uint64_t channel;
    ChannelStart start;

    LOCKSTEP_FIELDS(Starting, channel, start)
  };

  struct NewRest {
    uint32_t channel;
    uint64_t row;

    LOCKSTEP_FIELDS(NewRest, channel, row)
  };

  void StartChannels(const double* values);
  // Calls `run` with the first block of each part of a row, and their count.
  void ForEachPart(std::function_ref<void(size_t, size_t)> run) const;
  void StepParts(const ModelRow& models, const ReferenceRow& references);
  void Begin(size_t channel, const FirstModel& model);
  void JudgeGaps(const float* values, const float* cycles);

  // In refits.cc:
  void FollowCycle(const Cycle::Switch& change);
  // Returns whether the channel has turned out to be a set point.
  bool CountStep(uint32_t channel, bool rests);
  void WatchClosely(size_t channel);
  void RefitDueBlocks();
  void RefitBlock(size_t block);
  void Adopt(size_t channel, const HeldRows& held);
  void Absorb(size_t channel);
  void Refit(size_t channel);
  void MoveOrigin(size_t channel, float offset);

  size_t channels_;
  std::vector<uint32_t> inputs_;
  uint64_t ready_after_;
  uint64_t rows_ = 0;
  std::vector<Starting> starting_;
  Aligned<double> origins_;
  Aligned<double> gains_;  // 1 / unit; NaN while a channel is starting
  std::vector<ModelBlock> blocks_;
  std::vector<SufficientStats> stats_;
  std::vector<uint64_t> refit_rows_;     // per block
  std::vector<uint8_t> young_;           // per block
  std::vector<uint8_t> sample_weights_;  // per block
  Floats gap_rows_;
  bool has_gaps_ = false;
  Floats learning_;
  std::vector<uint32_t> held_channels_;
  std::vector<HeldRows> held_rows_;  // per channel
  std::vector<NewRest> steps_;
  std::vector<uint32_t> stepping_;  // set points, of which only a record is news
  Cycles cycles_;
  RowRing values_;  // in each channel's own units
  RowRing shapes_;  // of the cycles; a single row of 0 until one is removed
  std::vector<ReferenceBlock> references_;
  Floats errors_;
  Floats held_levels_;
  Floats plain_errors_;
  Floats records_;
  std::vector<ReferenceTotals> part_totals_;
  ReferenceTotals totals_;
  std::vector<uint32_t> renewed_;
  std::vector<uint32_t> renewing_;  // for the next row
};

}  // namespace lockstep
