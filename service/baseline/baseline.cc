#include "service/baseline/baseline.h"

#include <algorithm>
#include <cmath>

#include "service/baseline/transform.h"

namespace lockstep {
namespace {

// The detectors learn from the rest of the warm-up, so residuals start early in it.
constexpr uint64_t kLatestReady = 100;

}  // namespace

Baseline::Baseline(size_t channels, const v1::Settings& settings)
    : channels_(channels),
      transform_(settings.transform()),
      row_(Padded(channels), kMissing),
      previous_row_(row_),
      residuals_(kHistoryRows, channels) {
  if (settings.baseline() == v1::BASELINE_LEARN) {
    learned_.emplace(channels, std::min(settings.warmup() / 2, kLatestReady));
  } else {
    zeros_.assign(row_.size(), 0);
    ones_.assign(row_.size(), 1);
  }
}

void Baseline::Step() {
  unusable_values_ += ApplyTransform(transform_, row_.size(), row_.data(), previous_row_.data());
  float* residuals = residuals_.Advance();
  unusable_values_ +=
      learned_ ? learned_->Step(row_.data(), residuals)
               : Narrow(row_.data(), zeros_.data(), ones_.data(), row_.size(), residuals);
}

Comparison Baseline::Compare(uint32_t channel, size_t rows) const {
  if (learned_) return learned_->Compare(channel, rows);
  double sum = 0;
  double count = 0;
  for (size_t age = 0; age < std::min(rows, LearnedChannels::kRecentRows); ++age) {
    if (std::isnan(residuals_[age][channel])) continue;
    sum += residuals_[age][channel];
    ++count;
  }
  return {sum / count, 0};
}

void Baseline::Hold(std::span<const uint32_t> channels) {
  if (learned_) learned_->Hold(channels);
}

void Baseline::Relearn(std::span<const uint32_t> channels) {
  if (!learned_) return;
  for (const uint32_t channel : channels) {
    learned_->Restart(channel);
    residuals_.Fill(channel, kMissing);
  }
}

void Baseline::Persist(Archive& archive) {
  archive.Version("baseline", 1);
  archive(previous_row_, residuals_, unusable_values_);
  if (learned_) archive(*learned_);
}

}  // namespace lockstep
