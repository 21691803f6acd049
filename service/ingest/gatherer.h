// Gathers ticks, which come per channel at uneven times, into one row per interval.
#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/status/statusor.h>

#include <cstddef>
#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "lockstep/v1/batch.pb.h"
#include "lockstep/v1/feed.pb.h"
#include "service/base/archive.h"
#include "service/base/time.h"
#include "service/ingest/batch.h"
#include "service/ingest/old_rows.h"

namespace lockstep {

struct GatheredRows {
  std::vector<double> values;
  std::vector<int64_t> times;

  Rows View() const { return {std::span<const double>(values), times}; }
  // The rows must be of doubles.
  void Assign(const Rows& rows) {
    const auto doubles = std::get<std::span<const double>>(rows.values);
    values.assign(doubles.begin(), doubles.end());
    times.assign(rows.times.begin(), rows.times.end());
  }
};

// A row has its interval's start as its time, and each channel's last value in the interval. An
// interval with no tick gives no row.
//
// Waits are measured on the feed's own clock: the time of its newest tick, plus the time since
// that came. So history and delayed feeds are gathered as live ones are. A Gatherer reads no clock
// itself: `now` is the wall clock.
class Gatherer {
 public:
  static absl::Status CheckSettings(const v1::FeedSettings& settings, size_t channels);

  // The settings must have passed CheckSettings. Waiting values follow their channels by name.
  // Take every row before changing the interval.
  void Configure(const v1::FeedSettings& settings, const v1::StreamConfig& config);

  // Takes the batch's ticks, or refuses them all. Returns how many were late, and so dropped, and
  // tells `old` of each.
  absl::StatusOr<uint64_t> Add(const v1::Batch& batch, const StreamPosition& position, Time now,
                               OldRows* old = nullptr);

  // The wall-clock time at which the oldest interval's wait is over.
  std::optional<Time> NextDue() const;
  GatheredRows TakeDue(Time now);
  GatheredRows TakeAll() { return TakeDue(Time::max()); }

  bool empty() const { return waiting_.empty(); }
  bool HasValueFor(size_t column) const;
  uint64_t late_ticks() const { return late_ticks_; }

  // The feed's clock stood still while the server was down, so resent ticks are not late. Live
  // intervals also wait out the `grace`, lest the first sender that is back make the others late.
  void Restart(Time now, Duration grace);
  // Restore it after Configure.
  void Persist(Archive& archive);

 private:
  struct Cell {
    Time time = Time::min();
    double value = std::numeric_limits<double>::quiet_NaN();

    LOCKSTEP_FIELDS(Cell, time, value)
  };
  struct PlacedTick {
    Time start;
    uint32_t column = 0;
    Cell cell;
  };
  struct Newest {
    Time time;
    Time arrival;

    LOCKSTEP_FIELDS(Newest, time, arrival)
  };

  // The batch's `ticks` come first, and then its packed ones.
  absl::StatusOr<PlacedTick> Place(const v1::Batch& batch, int index, Time now) const;
  absl::Status CheckRoom(const std::vector<PlacedTick>& ticks) const;
  void WaitForBacklog(const std::vector<PlacedTick>& ticks, Time now);
  Duration Wait() const;

  Duration interval_{};
  Duration wait_{};
  bool has_default_wait_ = true;
  absl::flat_hash_map<std::string, uint32_t> columns_;
  // By the start of their interval.
  std::map<Time, std::vector<Cell>> waiting_;
  std::optional<Newest> newest_;
  uint64_t late_ticks_ = 0;
  bool may_pause_ = false;
  Time grace_end_;
  bool may_lag_ = false;
  // The intervals that a backlog has reached, and until when each waits for more of it.
  std::map<Time, Time> holds_;
};

}  // namespace lockstep
