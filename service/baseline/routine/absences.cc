#include "service/baseline/routine/absences.h"

#include <algorithm>
#include <cmath>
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
  if (!std::ranges::contains(transforms, v1::TRANSFORM_LOG_RETURN)) return;
  for (const v1::Transform transform : transforms)
    floors_.push_back(transform == v1::TRANSFORM_LOG_RETURN ? 0 : -HUGE_VAL);
}

void Absences::Step(std::span<const double> values, std::vector<Breach>& breaches) {
  size_t absent = CountMissing(values);
  for (size_t i = 0; i < floors_.size(); ++i) absent += values[i] <= floors_[i] ? 1 : 0;
  ++rows_;
  if (std::exchange(all_present_, absent == 0) && all_present_) return;
  for (uint32_t i = 0; i < channels_.size(); ++i) {
    Channel& channel = channels_[i];
    const bool not_positive = !floors_.empty() && floors_[i] == 0 && values[i] <= 0;
    if (!std::isnan(values[i]) && !not_positive) {
      channel.first_row = std::min(channel.first_row, rows_);
      channel.usual = std::clamp(channel.gap, channel.usual, channel.longest);
      channel.longest = std::max(channel.longest, std::exchange(channel.gap, 0));
      channel.accepted = 0;
    } else if (std::exchange(channel.excused, 0) == 0 && channel.first_row < rows_ &&
               ++channel.gap > channel.usual && channel.accepted == 0) {
      breaches.push_back({i, not_positive ? v1::PATTERN_NOT_POSITIVE : v1::PATTERN_SILENT,
                          Surprise(channel, not_positive), channel.gap, values[i]});
    }
  }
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
  if (archive.restoring()) all_present_ = false;
}

}  // namespace lockstep
