#include "service/ingest/old_rows.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <variant>

namespace lockstep {

Rows OldRows::Sift(const Rows& rows, size_t channels, const StreamPosition& position, Time now) {
  if (rows.times.empty()) return rows;
  size_t first = 0;
  size_t end = rows.times.size();
  for (; first < end; ++first) {
    const Time time = FromNanos(rows.times[first]);
    if (time > position.Before(time)) break;
    Count(time, HasRow(Slice(rows, channels, first, 1)));
  }
  // A row from a fast clock sorts last each time that its file is sent.
  while (end > first && FromNanos(rows.times[end - 1]) > now &&
         HasRow(Slice(rows, channels, end - 1, 1)))
    --end;
  return Slice(rows, channels, first, end - first);
}

void OldRows::AddTick(Time time, size_t column) {
  const std::span<const double> kept = RowAt(time);
  Count(time, !kept.empty() && !std::isnan(kept[column]));
}

bool OldRows::HasRow(const Rows& row) {
  const std::span<const double> kept = RowAt(FromNanos(row.times[0]));
  const auto adds_nothing = [](double value, double own) {
    return std::isnan(value) || value == own;
  };
  return std::visit([&](auto values) { return std::ranges::equal(values, kept, adds_nothing); },
                    row.values);
}

std::span<const double> OldRows::RowAt(Time time) {
  if (std::exchange(time_, time) != time) row_ = latest_.RowAt(time);
  return row_;
}

void OldRows::Count(Time time, bool is_there) {
  matched_ |= is_there;
  if (!is_there) ++(latest_.MayHaveForgotten(time) ? forgotten_ : lacking_);
}

}  // namespace lockstep
