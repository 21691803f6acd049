#include "service/baseline/baseline.h"

#include <algorithm>
#include <cmath>

namespace lockstep {
namespace {

constexpr size_t kHistoryRows = 128;

constexpr size_t kRepeatHistoryRows = 16;

}  // namespace

Baseline::Baseline(std::span<const v1::Transform> transforms, const v1::Settings& settings)
    : channels_(transforms.size()),
      transforms_(transforms),
      row_(Padded(channels_), kMissing),
      residuals_(kHistoryRows, channels_) {
  if (settings.baseline() == v1::BASELINE_LEARN) {
    learned_ = Learned{.channels = {channels_, settings},
                       .factors = {channels_, kHistoryRows},
                       .repeats = {kRepeatHistoryRows, channels_}};
  } else {
    zeros_.assign(row_.size(), 0);
    ones_.assign(row_.size(), 1);
  }
}

void Baseline::Exclude(uint32_t channel) {
  row_[channel] = kMissing;
  MarkGap(channel, 1);
}

void Baseline::MarkGap(size_t channel, double rows) {
  transforms_.Interrupt(channel);
  if (learned_) learned_->channels.MarkGap(channel, static_cast<float>(rows));
}

void Baseline::Step(const RowTime& when) {
  for (size_t i = 0; when.gap_rows > 0 && i < channels_; ++i) MarkGap(i, when.gap_rows);
  unusable_values_ += transforms_.Apply(row_.data(), when.time);
  float* residuals = residuals_.Advance();
  if (learned_) {
    unusable_values_ +=
        learned_->channels.Step(when.time, row_.data(), residuals, learned_->repeats.Advance());
    learned_->factors.Step(residuals, learned_->channels.learning());
  } else {
    unusable_values_ += Narrow(row_.data(), zeros_.data(), ones_.data(), row_.size(), residuals);
  }
  has_scores_ =
      !std::all_of(residuals, residuals + channels_, [](float x) { return std::isnan(x); });
}

bool Baseline::HasStructure() const {
  // Among many channels, a few have memory by chance.
  return factors() > 0 || (learned_ && learned_->channels.ShareWithMemory() > 0.2);
}

const RowRing& Baseline::history(View view) const {
  if (!learned_) return residuals_;
  switch (view) {
    case View::kOwn:
      return factors() > 0 ? learned_->factors.own() : residuals_;
    case View::kRepeat:
      return learned_->repeats;
    default:
      return residuals_;
  }
}

Reading Baseline::Read(uint32_t channel, size_t age) const {
  if (age >= known_rows()) return {kMissing, 0};
  return learned_ ? learned_->channels.Read(channel, age) : Reading{residuals_[age][channel], 0};
}

void Baseline::Forget(std::span<const uint32_t> channels) {
  if (!learned_) return;
  for (const uint32_t channel : channels) learned_->channels.Settle(channel);
}

void Baseline::Hold(std::vector<uint32_t> channels) {
  if (learned_) learned_->channels.Hold(std::move(channels));
}

void Baseline::Relearn(std::span<const uint32_t> channels) {
  if (!learned_) return;
  for (const uint32_t channel : channels) {
    learned_->channels.Relearn(channel);
    learned_->factors.Relearn(channel);
  }
}

std::vector<Waiting> Baseline::WaitingChannels() const {
  return learned_ ? learned_->channels.WaitingChannels() : std::vector<Waiting>();
}

void Baseline::Describe(v1::StreamStatus& status) const {
  status.set_unusable_values(unusable_values_);
  status.set_factors(factors());
  if (learned_) learned_->channels.cycles().Describe(status);
}

void Baseline::Persist(Archive& archive) {
  archive.Version("baseline", 1);
  archive("transforms", transforms_)("residuals", residuals_)("unusable_values", unusable_values_);
  if (learned_)
    archive("channels", learned_->channels)("factors", learned_->factors)("repeats",
                                                                          learned_->repeats);
}

}  // namespace lockstep
