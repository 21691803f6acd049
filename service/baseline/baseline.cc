#include "service/baseline/baseline.h"

#include <algorithm>
#include <cmath>

namespace lockstep {
namespace {

constexpr size_t kHistoryRows = 128;

constexpr size_t kRepeatHistoryRows = 16;

}  // namespace

Baseline::Baseline(std::span<const v1::Transform> transforms, const v1::Settings& settings,
                   std::vector<uint32_t> inputs)
    : channels_(transforms.size()),
      inputs_(std::move(inputs)),
      absences_(transforms),
      transforms_(transforms),
      row_(Padded(channels_), kMissing),
      residuals_(kHistoryRows, channels_) {
  if (settings.baseline() == v1::BASELINE_LEARN) {
    learned_ = Learned{.channels = {channels_, settings, inputs_},
                       .factors = {channels_, kHistoryRows},
                       .repeats = {kRepeatHistoryRows, channels_},
                       .companions = {channels_, inputs_},
                       .habits = {channels_, settings}};
  } else {
    zeros_.assign(row_.size(), 0);
    ones_.assign(row_.size(), 1);
  }
}

void Baseline::Exclude(uint32_t channel) {
  row_[channel] = kMissing;
  absences_.Excuse(channel);
  MarkGap(channel, 1);
}

void Baseline::MarkGap(size_t channel, double rows) {
  transforms_.Interrupt(channel);
  if (learned_) learned_->channels.MarkGap(channel, static_cast<float>(rows));
}

void Baseline::Step(const RowTime& when) {
  for (size_t i = 0; when.gap_rows > 0 && i < channels_; ++i) MarkGap(i, when.gap_rows);
  breaches_.clear();
  absences_.Step(values(), breaches_);
  std::erase_if(breaches_, [&](const Breach& one) {
    return std::ranges::binary_search(inputs_, one.channel);
  });
  unusable_values_ += transforms_.Apply(row_.data(), when.time);
  float* residuals = residuals_.Advance();
  if (learned_) {
    StepLearned(*learned_, when.time, residuals);
  } else {
    unusable_values_ += Narrow(row_.data(), zeros_.data(), ones_.data(), row_.size(), residuals);
    for (const uint32_t input : inputs_) residuals[input] = kMissing;
  }
  has_scores_ =
      !std::all_of(residuals, residuals + channels_, [](float x) { return std::isnan(x); });
}

void Baseline::StepLearned(Learned& learned, std::optional<Time> time, float* residuals) {
  LearnedChannels& channels = learned.channels;
  relinked_ = learned.companions.Learn(row_.data(), channels);
  for (const uint32_t channel : relinked_) {
    channels.Restart(channel);
    learned.factors.Relearn(channel);
  }
  double* values = row_.data();
  if (!learned.companions.links().empty() || !learned.habits.all().empty()) {
    unexplained_ = row_;
    values = unexplained_.data();
    learned.companions.Subtract(values, channels);
    if (time) learned.habits.Excuse(*time, channels, values, breaches_);
  }
  unusable_values_ += channels.Step(time, values, residuals, learned.repeats.Advance());
  learned.factors.Step(residuals, channels.learning());
  if (time) learned.habits.Learn(*time, channels, values);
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
  if (!learned_) return {residuals_[age][channel], 0};
  const Reading own = learned_->channels.Read(channel, age);
  const double implied = learned_->companions.Implied(channel, age);
  return {own.value + implied, own.cycles + implied};
}

void Baseline::ReadValues(uint32_t channel, size_t first_age, std::span<double> values) const {
  if (learned_ && learned_->companions.LinkOf(channel) == nullptr)
    return learned_->channels.ReadValues(channel, first_age, values);
  for (size_t i = 0; i < values.size(); ++i) values[i] = Read(channel, first_age + i).value;
}

void Baseline::Forget(std::span<const uint32_t> channels) {
  if (!learned_) return;
  for (const uint32_t channel : channels) learned_->channels.Settle(channel);
}

void Baseline::Hold(std::vector<uint32_t> channels) {
  if (learned_) learned_->channels.Hold(std::move(channels));
}

void Baseline::Relearn(std::span<const uint32_t> channels) {
  for (const uint32_t channel : channels) absences_.Accept(channel);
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
  if (archive.Has("absences")) archive("absences", absences_);
  if (!learned_) return;
  archive("channels", learned_->channels)("factors", learned_->factors);
  archive("repeats", learned_->repeats);
  if (archive.Has("companions")) archive("companions", learned_->companions);
  if (archive.Has("habits")) archive("habits", learned_->habits);
}

}  // namespace lockstep
