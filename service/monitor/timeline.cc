#include "service/monitor/timeline.h"

#include <algorithm>

namespace lockstep {
namespace {

constexpr double kMemoryRows = 1000;
constexpr double kStepMemoryRows = 16;
// A weekend between daily rows is no gap.
constexpr double kGapSteps = 5;
constexpr uint64_t kGapsToChangePace = 3;
// A weekend counts toward the usual spacing; an outage counts for no more than this many rows.
constexpr double kLongestStep = 10;

}  // namespace

double Timeline::AddRow(std::optional<Time> time) {
  double gap = 0;
  if (const std::optional<Time> last = last_time(); time && time <= last) {
    gap = 1;  // the clock has been set back
  } else if (time && last) {
    const double step = Between(*last, *time).count();
    if (step_seconds_ == 0) spacing_seconds_ = step_seconds_ = step;
    gaps_in_a_row_ = step > kGapSteps * step_seconds_ ? gaps_in_a_row_ + 1 : 0;
    if (gaps_in_a_row_ > 0) gap = step / step_seconds_;
    if (gaps_in_a_row_ == kGapsToChangePace) step_seconds_ = step;
    const auto rows = static_cast<double>(rows_);
    spacing_seconds_ += (std::min(step, kLongestStep * spacing_seconds_) - spacing_seconds_) /
                        std::min(rows, kMemoryRows);
    step_seconds_ +=
        (std::min(step, 2 * step_seconds_) - step_seconds_) / std::min(rows, kStepMemoryRows);
  }
  if (time) {
    times_.resize(kRecentRows);
    times_[rows_ % kRecentRows] = *time;
  }
  ++rows_;
  return gap;
}

std::optional<Time> Timeline::TimeOf(uint64_t row) const {
  if (times_.empty() || row >= rows_ || rows_ - row > kRecentRows) return std::nullopt;
  return times_[row % kRecentRows];
}

std::optional<double> Timeline::RowsIn(const v1::Span& span) const {
  if (span.has_rows()) return static_cast<double>(span.rows());
  if (!span.has_time()) return std::nullopt;
  return RowsIn(static_cast<double>(span.time().seconds()) + span.time().nanos() / 1e9);
}

std::optional<double> Timeline::RowsIn(double seconds) const {
  if (spacing_seconds_ <= 0) return std::nullopt;
  return seconds / spacing_seconds_;
}

void Timeline::Persist(Archive& archive) {
  archive.Version("timeline", 1);
  archive("rows", rows_)("spacing_seconds", spacing_seconds_)("step_seconds", step_seconds_)(
      "gaps_in_a_row", gaps_in_a_row_);
  archive.Resized("times", times_);
  archive.Require(times_.empty() || times_.size() == kRecentRows);
}

}  // namespace lockstep
