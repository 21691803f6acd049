// Cuts the rows of each alarm out of a stream.
#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "service/monitor/recording.h"

namespace lockstep {

// The result does not depend on how the rows were cut into batches. Every call takes the same
// Monitor.
class AlarmRecorder {
 public:
  explicit AlarmRecorder(size_t channels) : latest_(channels) {}

  // Gives the rows to the monitor, and returns its events.
  std::vector<v1::AlarmEvent> Apply(const Rows& rows, Monitor& monitor);
  // Takes an alarm's latest state. Returns false if it is too late to record it.
  bool Follow(const v1::Alarm& alarm, const Monitor& monitor);
  // Drops the unfinished recordings for which `keep(id, opened_row)` is false.
  void KeepOnly(std::function_ref<bool(uint64_t, uint64_t)> keep);
  // Before the monitor has the next config.
  void Reconfigure(const v1::StreamConfig& old, const v1::StreamConfig& next);

  std::vector<v1::AlarmRows> TakeFinished() { return std::exchange(finished_, {}); }
  std::optional<v1::AlarmRows> Unfinished(uint64_t id) const;
  // The latest rows of any channels. Fails with INVALID_ARGUMENT.
  absl::StatusOr<v1::AlarmRows> Latest(std::span<const std::string> channels,
                                       const Monitor& monitor) const;
  const LatestRows& latest() const { return latest_; }

  void Persist(Archive& archive, const v1::StreamConfig& config);

 private:
  struct Open {
    uint64_t id = 0;
    uint64_t opened_row = 0;
    uint64_t end_row = UINT64_MAX;  // until its alarm closes
    Recording recording;

    v1::AlarmRows Cut() const;
    void Persist(Archive& archive);
  };

  void FollowRow(std::span<const v1::AlarmEvent> events, const Monitor& monitor);

  LatestRows latest_;
  std::vector<Open> unfinished_;
  std::vector<v1::AlarmRows> finished_;
};

}  // namespace lockstep
