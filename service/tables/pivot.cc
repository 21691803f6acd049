#include "service/tables/pivot.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "service/base/time.h"

namespace lockstep {

Time Pivot::RowTime(Time time) const {
  if (interval_ == 0s) return time;
  const Duration past = (time.time_since_epoch() % interval_ + interval_) % interval_;
  return std::max(time, Time::min() + past) - past;
}

uint32_t Pivot::PlaceOf(Time time) {
  // In a file that is sorted by channel, it is the time that first came after the one before.
  if (place_ + 1 < times_.size() && times_[place_ + 1] == time) return place_ + 1;
  if (in_order_ && !times_.empty() && time < times_.back()) {
    in_order_ = false;
    for (uint32_t place = 0; place < times_.size(); ++place)
      places_[ToNanos(times_[place])] = place;
  }
  if (!in_order_) {
    const auto [found, is_new] = places_.try_emplace(ToNanos(time), times_.size());
    if (!is_new) return found->second;
  }
  times_.push_back(time);
  return times_.size() - 1;
}

// By counting, which keeps the values of one time in the file's order.
void Pivot::Sort() {
  std::vector<uint32_t> by_time(times_.size());
  std::iota(by_time.begin(), by_time.end(), 0);
  std::ranges::sort(by_time, {}, [&](uint32_t place) { return times_[place]; });
  std::vector<size_t> next(times_.size());
  for (const Cell& cell : cells_) ++next[cell.time];
  size_t total = 0;
  for (const uint32_t place : by_time) total += std::exchange(next[place], total);
  Cells sorted(cells_.size());
  for (const Cell& cell : cells_) sorted[next[cell.time]++] = cell;
  cells_ = std::move(sorted);
}

void Pivot::Release(bool keep_newest) {
  if (!in_order_) Sort();
  released_ = std::exchange(cells_, {});
  released_times_ = std::exchange(times_, {});
  places_ = {};
  place_ = 0;
  in_order_ = true;
  given_ = 0;
  const auto row_time = [&](const Cell& cell) { return RowTime(released_times_[cell.time]); };
  if (keep_newest && !released_.empty()) {
    const auto newest =
        std::ranges::lower_bound(released_, row_time(released_.back()), {}, row_time);
    for (auto cell = newest; cell != released_.end(); ++cell)
      Add(released_times_[cell->time], cell->channel, cell->value);
    released_.erase(newest, released_.end());
  }
  if (!released_.empty()) last_released_ = row_time(released_.back());
}

size_t Pivot::CountClashes(size_t channels) const {
  std::vector<Cell> firsts(channels, {.time = UINT32_MAX});
  size_t clashes = 0;
  for (const Cell& cell : released_) {
    Cell& first = firsts[cell.channel];
    if (first.time != cell.time || std::isnan(first.value)) first = cell;
    clashes += std::islessgreater(first.value, cell.value) ? 1 : 0;
  }
  return clashes;
}

std::optional<Rows> Pivot::Next(size_t max_rows, size_t channels) {
  return MakeRows(released_, released_times_, std::nullopt, max_rows, channels, given_);
}

std::optional<Rows> Pivot::Peek(size_t max_rows, size_t channels) {
  if (times_.empty()) return std::nullopt;
  return MakeRows(cells_, times_, RowTime(times_.back()), max_rows, channels, peeked_);
}

std::optional<Rows> Pivot::MakeRows(const Cells& cells, const std::vector<Time>& times,
                                    std::optional<Time> end_time, size_t max_rows, size_t channels,
                                    size_t& position) {
  row_values_.clear();
  row_times_.clear();
  const auto first = cells.nth(position);
  auto next = first;
  for (uint32_t place = UINT32_MAX; next != cells.end(); ++next) {
    const Cell& cell = *next;
    if (std::exchange(place, cell.time) != cell.time) {
      const Time time = RowTime(times[place]);
      if (row_times_.empty() || ToNanos(time) != row_times_.back()) {
        if (row_times_.size() == max_rows || time == end_time) break;
        row_times_.push_back(ToNanos(time));
        row_values_.resize(row_values_.size() + channels, std::numeric_limits<double>::quiet_NaN());
      }
    }
    double& value = row_values_[row_values_.size() - channels + cell.channel];
    if (std::isnan(value) || (interval_ > 0s && !std::isnan(cell.value))) value = cell.value;
  }
  position += next - first;
  if (row_times_.empty()) return std::nullopt;
  return Rows{std::span<const double>(row_values_), row_times_};
}

std::optional<double> Pivot::FractionGiven() const {
  if (released_.empty()) return std::nullopt;
  return static_cast<double>(given_) / static_cast<double>(released_.size());
}

}  // namespace lockstep
