#include "service/baseline/baseline.h"

#include <algorithm>
#include <cmath>

namespace lockstep {
namespace {

// Weak events take long to show, and are found in the residuals. The other views show strong ones.
constexpr size_t kHistoryRows = 128;
constexpr size_t kPlainHistoryRows = 48;
constexpr size_t kRepeatHistoryRows = 16;

constexpr double kStructuredShare = 0.2;

}  // namespace

Baseline::Baseline(std::span<const v1::Transform> transforms, const v1::Settings& settings)
    : channels_(transforms.size()),
      transforms_(transforms),
      row_(Padded(channels_), kMissing),
      residuals_(kHistoryRows, channels_) {
  if (settings.baseline() == v1::BASELINE_LEARN) {
    learned_ = Learned{.channels = {channels_, settings},
                       .factors = {channels_, kHistoryRows},
                       .errors = {kPlainHistoryRows, channels_},
                       .levels = {kPlainHistoryRows, channels_},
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
  if (!learned_) {
    unusable_values_ += Narrow(row_.data(), zeros_.data(), ones_.data(), row_.size(), residuals);
    return;
  }
  const Scores scores = {residuals, learned_->errors.Advance(), learned_->levels.Advance(),
                         learned_->repeats.Advance()};
  unusable_values_ += learned_->channels.Step(when.time, row_.data(), scores);
  learned_->factors.Step(residuals, learned_->channels.learning());
}

const RowRing& Baseline::history(View view) const {
  if (!learned_) return residuals_;
  switch (view) {
    case View::kOwn:
      return factors() > 0 ? learned_->factors.own() : residuals_;
    case View::kError:
      return learned_->errors;
    case View::kLevel:
      return learned_->levels;
    case View::kRepeat:
      return learned_->repeats;
    default:
      return residuals_;
  }
}

bool Baseline::HasStructure() const {
  return factors() > 0 || (learned_ && learned_->channels.ShareWithMemory() > kStructuredShare);
}

Comparison Baseline::Compare(uint32_t channel, size_t rows) const {
  if (learned_) return learned_->channels.Compare(channel, rows);
  double sum = 0;
  double count = 0;
  for (size_t age = 0; age < residuals_.rows() &&
                       (age < std::min(rows, LearnedChannels::kRecentRows) || count == 0);
       ++age) {
    if (std::isnan(residuals_[age][channel])) continue;
    sum += residuals_[age][channel];
    ++count;
  }
  return {sum / std::max(count, 1.0), 0};
}

void Baseline::Erase(std::span<const uint32_t> channels, size_t latest_rows) {
  residuals_.Erase(channels, latest_rows);
  if (!learned_) return;
  for (RowRing* ring : {&learned_->factors.own(), &learned_->errors, &learned_->levels})
    ring->Erase(channels, latest_rows);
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
    archive("channels", learned_->channels)("factors", learned_->factors)(
        "errors", learned_->errors)("levels", learned_->levels)("repeats", learned_->repeats);
}

}  // namespace lockstep
