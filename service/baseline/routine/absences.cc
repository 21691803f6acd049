#include "service/baseline/routine/absences.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>
#include <utility>

#include "service/stats/row_kernels.h"

namespace lockstep {
namespace {

// A gap of x times the usual longest is x^this times rarer than a new longest one.
constexpr float kGapTail = 3;
// A channel must have been around for the first before it is missed, and counts for at most the
// second, so that a few lost values are never an alarm.
constexpr uint64_t kFewestRows = 50;
constexpr uint64_t kMostRows = 8192;

}  // namespace

Absences::Absences(std::span<const v1::Transform> transforms) : channels_(transforms.size()) {
  SuspectAll();
  if (!std::ranges::contains(transforms, v1::TRANSFORM_LOG_RETURN)) return;
  for (const v1::Transform transform : transforms)
    floors_.push_back(transform == v1::TRANSFORM_LOG_RETURN ? 0 : -HUGE_VAL);
}

void Absences::Step(std::span<const double> values, std::vector<Breach>& breaches) {
  ++rows_;
  for (const uint32_t i : absent_) {
    if (IsAbsent(values, i)) continue;
    Channel& channel = channels_[i];
    channel.first_row = std::min(channel.first_row, rows_);
    channel.usual = std::clamp(channel.gap, channel.usual, channel.longest);
    channel.longest = std::max(channel.longest, std::exchange(channel.gap, 0));
    channel.accepted = 0;
  }
  absent_.clear();
  floors_.empty()
      ? FindMissing(values, absent_)
      : absent_.assign_range(std::views::iota(0UZ, values.size()) |
                             std::views::filter([&](size_t i) { return IsAbsent(values, i); }));
  for (const uint32_t i : absent_) {
    Channel& channel = channels_[i];
    if (std::exchange(channel.excused, 0) != 0 || channel.first_row >= rows_ ||
        ++channel.gap <= channel.usual || channel.accepted != 0)
      continue;
    const bool not_positive = !std::isnan(values[i]);
    breaches.push_back({i, not_positive ? v1::PATTERN_NOT_POSITIVE : v1::PATTERN_SILENT,
                        Surprise(channel, not_positive), channel.gap, values[i]});
  }
}

bool Absences::IsAbsent(std::span<const double> values, size_t i) const {
  return std::isnan(values[i]) || (!floors_.empty() && floors_[i] == 0 && values[i] <= 0);
}

void Absences::SuspectAll() {
  absent_.resize(channels_.size());
  std::ranges::iota(absent_, 0);
}

float Absences::Surprise(const Channel& channel, bool not_positive) const {
  if (not_positive) return kCertain;
  const uint64_t before = rows_ - channel.gap - channel.first_row;
  if (before < kFewestRows) return 0;
  // Any one of n rows is as likely as another to begin the longest gap.
  return std::log(static_cast<float>(std::min(before, kMostRows)) /
                  static_cast<float>(channels_.size())) +
         kGapTail *
             std::log(static_cast<float>(channel.gap) / static_cast<float>(channel.usual + 1));
}

void Absences::Persist(Archive& archive) {
  archive.Version("absences", 1);
  archive("rows", rows_);
  archive.PerChannel("channels", channels_);
  if (archive.restoring()) SuspectAll();
}

}  // namespace lockstep
