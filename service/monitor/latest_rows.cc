#include "service/monitor/latest_rows.h"

#include <algorithm>
#include <utility>

namespace lockstep {

ColumnIndex ColumnsByName(const v1::StreamConfig& config) {
  ColumnIndex columns;
  for (int i = 0; i < config.channels_size(); ++i) columns[config.channels(i).name()] = i;
  return columns;
}

LatestRows::LatestRows(size_t channels)
    : channels_(channels), values_(kRows * channels, kMissing), times_(kRows) {}

void LatestRows::KeepUpTo(uint64_t end_row, const Rows& rows, uint64_t first_row) {
  has_times_ = has_times_ || !rows.times.empty();
  for (rows_ = std::max(rows_, end_row - std::min(end_row, kRows)); rows_ < end_row; ++rows_) {
    std::visit(
        [&](auto values) {
          std::ranges::copy(values.subspan((rows_ - first_row) * channels_, channels_),
                            &values_[rows_ % kRows * channels_]);
        },
        rows.values);
    if (has_times_) times_[rows_ % kRows] = rows.times[rows_ - first_row];
  }
}

double LatestRows::Value(uint64_t row, size_t column) const {
  return rows_ - row > kRows ? kMissing : values_[row % kRows * channels_ + column];
}

std::optional<int64_t> LatestRows::TimeOf(uint64_t row) const {
  if (!has_times_ || rows_ - row > kRows) return std::nullopt;
  return times_[row % kRows];
}

std::span<const double> LatestRows::RowAt(Time time) const {
  const auto kept = std::span(times_).first(std::min(rows_, kRows));
  const auto found = std::ranges::find(kept, ToNanos(time));
  if (found == kept.end()) return {};
  return std::span(values_).subspan((found - kept.begin()) * channels_, channels_);
}

bool LatestRows::MayHaveForgotten(Time time) const {
  return rows_ > kRows && ToNanos(time) < times_[rows_ % kRows];
}

void LatestRows::Reconfigure(const v1::StreamConfig& old, const v1::StreamConfig& next) {
  const size_t old_channels = std::exchange(channels_, next.channels_size());
  const auto old_values = std::exchange(values_, std::vector<double>(kRows * channels_, kMissing));
  const auto columns = ColumnsByName(old);
  for (int column = 0; column < next.channels_size(); ++column) {
    const auto source = columns.find(next.channels(column).name());
    if (source == columns.end()) continue;
    for (size_t row = 0; row < kRows; ++row) {
      values_[row * channels_ + column] = old_values[row * old_channels + source->second];
    }
  }
}

void LatestRows::Persist(Archive& archive) {
  archive.Version("latest rows", 1);
  archive("rows", rows_)("has_times", has_times_)("values", values_)("times", times_);
}

}  // namespace lockstep
