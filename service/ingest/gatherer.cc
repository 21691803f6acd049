#include "service/ingest/gatherer.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <ranges>
#include <set>
#include <utility>

#include "service/base/errors.h"
#include "service/base/invalid.h"
#include "service/base/quoting.h"
#include "service/base/time.h"
#include "service/base/wording.h"
#include "service/ingest/time_rules.h"

namespace lockstep {
namespace {

// What a row costs besides its cells, in cells.
constexpr size_t kRowOverhead = 8;

// The longest that a cluster takes to serve a stream again.
constexpr Duration kLongestFailover = 20s;
// Each of Prometheus's connections holds samples for up to 5 s, and retries as seldom.
constexpr Duration kShortestLaggingWait = 10s;

size_t MostWaitingRows(size_t channels) { return 2 * kMaxBatchValues / (channels + kRowOverhead); }

Duration WaitOf(const v1::FeedSettings& settings) {
  if (settings.has_straggler_wait()) return ToDuration(settings.straggler_wait());
  return std::clamp<Duration>(ToDuration(settings.interval()), 1s, 1min);
}

}  // namespace

absl::Status Gatherer::CheckSettings(const v1::FeedSettings& settings, size_t channels) {
  if (!settings.has_interval()) {
    if (!settings.has_straggler_wait()) return absl::OkStatus();
    return Invalid("straggler_wait needs an interval");
  }
  absl::Status status = CheckDuration("interval", settings.interval());
  if (settings.has_straggler_wait()) {
    status.Update(CheckDuration("straggler_wait", settings.straggler_wait()));
  }
  if (!status.ok()) return status;
  // The other half of the room is for the batch in hand.
  const size_t most = MostWaitingRows(channels) / 2;
  if (std::cmp_less_equal(WaitOf(settings) / ToDuration(settings.interval()), most)) return status;
  return Invalid("with {}, straggler_wait may be at most {}", Counted(channels, "channel"),
                 Counted(most, "interval"));
}

void Gatherer::Configure(const v1::FeedSettings& settings, const v1::StreamConfig& config) {
  interval_ = ToDuration(settings.interval());
  wait_ = WaitOf(settings);
  has_default_wait_ = !settings.has_straggler_wait();
  const auto old_columns = std::exchange(columns_, {});
  if (interval_ == 0s) return;
  std::vector<std::pair<uint32_t, uint32_t>> moves;
  for (int column = 0; column < config.channels_size(); ++column) {
    const std::string& name = config.channels(column).name();
    columns_.emplace(name, column);
    const auto old = old_columns.find(name);
    if (old != old_columns.end()) moves.emplace_back(old->second, column);
  }
  for (auto& [start, cells] : waiting_) {
    std::vector<Cell> moved(columns_.size());
    for (const auto& [from, to] : moves) moved[to] = cells[from];
    cells = std::move(moved);
  }
}

absl::StatusOr<uint64_t> Gatherer::Add(const v1::Batch& batch, const StreamPosition& position,
                                       Time now, OldRows* old) {
  if (batch.has_packed() || !batch.rows().empty() || batch.has_sequence() ||
      !batch.channels().empty()) {
    return Invalid("a batch of ticks has no `rows`, `packed`, `sequence` or `channels`");
  }
  if (interval_ == 0s) {
    return absl::FailedPreconditionError("the stream takes no ticks, because it has no interval");
  }
  if (position.rows > 0 && !position.last_time) {
    return Invalid("ticks have times, but the stream's rows have none");
  }
  if (absl::Status status = CheckPackedTicks(batch.packed_ticks(), columns_.size()); !status.ok())
    return status;
  std::vector<PlacedTick> ticks;
  ticks.reserve(CountTicks(batch));
  uint64_t late = 0;
  for (int i = 0; std::cmp_less(i, CountTicks(batch)); ++i) {
    const absl::StatusOr<PlacedTick> tick = Place(batch, i, now);
    if (!tick.ok()) return ErrorAt(std::format("tick {} of the batch", i), tick.status());
    if (tick->start <= position.Before(tick->start)) {
      ++late;
      if (old != nullptr && !std::isnan(tick->cell.value)) old->AddTick(tick->start, tick->column);
    } else if (!std::isnan(tick->cell.value)) {
      ticks.push_back(*tick);
    }
  }
  if (absl::Status status = CheckRoom(ticks); !status.ok()) return status;

  may_lag_ = batch.may_lag();
  WaitForBacklog(ticks, now);
  for (const PlacedTick& tick : ticks) {
    Cell& cell = waiting_.try_emplace(tick.start, columns_.size()).first->second[tick.column];
    if (tick.cell.time >= cell.time) cell = tick.cell;
    // One channel with a fast clock must not make the others late.
    const Time time = std::min(tick.cell.time, now);
    if (!newest_ || time >= newest_->time) newest_ = Newest{time, now};
  }
  late_ticks_ += late;
  may_pause_ = batch.may_pause() || may_lag_;
  return late;
}

Duration Gatherer::Wait() const {
  return may_lag_ && has_default_wait_ ? std::max(wait_, kShortestLaggingWait) : wait_;
}

// Rows are taken in order, so to hold one holds all that follow.
void Gatherer::WaitForBacklog(const std::vector<PlacedTick>& ticks, Time now) {
  if (!may_lag_ || ticks.empty()) return;
  const Time oldest = std::ranges::min(ticks, {}, &PlacedTick::start).start;
  if (now <= oldest + interval_ + Wait()) return;
  // After an outage, the first connection that is back may be ahead of all the others.
  const bool begins =
      std::ranges::none_of(holds_, [now](const auto& hold) { return hold.second > now; });
  if (begins && !waiting_.empty()) holds_[waiting_.begin()->first] = now + Wait();
  holds_[oldest] = now + Wait();
}

bool Gatherer::HasValueFor(size_t column) const {
  return std::ranges::any_of(
      waiting_, [column](const auto& row) { return !std::isnan(row.second[column].value); });
}

absl::StatusOr<Gatherer::PlacedTick> Gatherer::Place(const v1::Batch& batch, int index,
                                                     Time now) const {
  uint32_t column = 0;
  std::optional<Time> time;
  double value = 0;
  if (const int packed = index - batch.ticks_size(); packed >= 0) {
    column = batch.packed_ticks().columns(packed);
    time = FromNanos(batch.packed_ticks().times(packed));
    value = batch.packed_ticks().values(packed);
  } else {
    const v1::Tick& tick = batch.ticks(index);
    const auto found = columns_.find(tick.channel());
    if (found == columns_.end())
      return Invalid("the stream has no channel {}", Quoted(tick.channel()));
    column = found->second;
    if (tick.has_time()) time = ToTime(tick.time());
    value = tick.value();
  }
  if (!time || *time < Time()) return Invalid("it needs a valid time from 1970 on");
  if (CheckTime(*time, std::nullopt, now) != TimeFault::kNone) {
    return Invalid("its time {} is far in the future; the server's clock says {}", TimeText(*time),
                   TimeText(now));
  }
  return PlacedTick{*time - time->time_since_epoch() % interval_, column, {*time, value}};
}

absl::Status Gatherer::CheckRoom(const std::vector<PlacedTick>& ticks) const {
  const size_t most = MostWaitingRows(columns_.size());
  std::set<Time> added;
  for (const PlacedTick& tick : ticks) {
    if (waiting_.contains(tick.start) || !added.insert(tick.start).second) continue;
    if (waiting_.size() + added.size() <= most) continue;
    return absl::ResourceExhaustedError(
        std::format("the ticks would leave more than {} waiting; send a shorter stretch of time in "
                    "each batch, and none ahead of the server's clock",
                    Counted(most, "interval")));
  }
  return absl::OkStatus();
}

std::optional<Time> Gatherer::NextDue() const {
  if (waiting_.empty() || !newest_) return std::nullopt;
  const Duration to_end = waiting_.begin()->first + interval_ - newest_->time;
  Time due = newest_->arrival + to_end + Wait();
  if (waiting_.size() > MostWaitingRows(columns_.size()) / 2) return due;
  if (const auto hold = holds_.find(waiting_.begin()->first); hold != holds_.end())
    due = std::max(due, hold->second);
  if (!has_default_wait_) return due;
  // Until a later tick shows that the feed runs, its ticks may only be held up.
  const bool in_doubt = may_pause_ && to_end + Wait() > 0s;
  return std::max({due, grace_end_, in_doubt ? newest_->arrival + to_end + kLongestFailover : due});
}

GatheredRows Gatherer::TakeDue(Time now) {
  GatheredRows rows;
  for (std::optional<Time> due = NextDue(); due && *due <= now; due = NextDue()) {
    const auto row = waiting_.extract(waiting_.begin());
    holds_.erase(row.key());
    rows.times.push_back(ToNanos(row.key()));
    for (const Cell& cell : row.mapped()) rows.values.push_back(cell.value);
  }
  return rows;
}

void Gatherer::Restart(Time now, Duration grace) {
  if (!newest_) return;
  if (newest_->arrival - newest_->time < kClockTolerance || grace_end_ > newest_->arrival)
    grace_end_ = now + grace;
  newest_->arrival = now;
  if (may_lag_ && !waiting_.empty()) holds_[waiting_.begin()->first] = now + grace + Wait();
}

void Gatherer::Persist(Archive& archive) {
  archive.Version("ticks", 1);
  archive("newest", newest_)("late_ticks", late_ticks_);
  if (archive.Has("may_pause")) archive("may_pause", may_pause_)("grace_end", grace_end_);
  std::vector<Time> starts;
  starts.reserve(waiting_.size());
  for (const auto& [start, cells] : waiting_) starts.push_back(start);
  archive.Resized("starts", starts);
  if (archive.Has("may_lag")) {
    std::vector<Time> holds;
    holds.reserve(starts.size());
    for (const Time start : starts) holds.push_back(holds_[start]);
    archive("may_lag", may_lag_)("holds", holds);
    for (const auto& [start, hold] : std::views::zip(starts, holds)) holds_[start] = hold;
  }
  for (size_t i = 0; i < starts.size(); ++i) {
    archive.Require(!columns_.empty());
    if (archive.failed()) return;
    archive("cells-" + std::to_string(i),
            waiting_.try_emplace(starts[i], columns_.size()).first->second);
  }
}

}  // namespace lockstep
