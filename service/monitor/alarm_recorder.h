// Cuts the rows around each alarm out of a stream.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "lockstep/v1/alarm.pb.h"
#include "service/base/archive.h"
#include "service/base/time.h"
#include "service/monitor/entry.h"

namespace lockstep {

// The result does not depend on how the rows were cut into batches.
class AlarmRecorder {
 public:
  static constexpr uint64_t kRowsBefore = 128;
  static constexpr uint64_t kRowsAfter = 64;
  static constexpr int kMostChannels = 32;

  explicit AlarmRecorder(size_t channels);

  // Takes rows with the events that a Monitor made of them. Returns the recordings that they
  // finish.
  std::vector<v1::AlarmRows> Add(const Rows& rows, std::span<const v1::AlarmEvent> events,
                                 const v1::StreamConfig& config);
  // Takes an alarm's latest state. Returns false if its recording is over.
  bool Expect(const v1::Alarm& alarm);
  void ExpectNothing() { unfinished_.clear(); }
  void Reconfigure(const v1::StreamConfig& old, const v1::StreamConfig& next);

  // What there is so far of a recording that is not finished.
  std::optional<v1::AlarmRows> Unfinished(uint64_t id, const v1::StreamConfig& config) const;

  // One of the latest rows, or nothing if none has this time.
  std::span<const double> RowAt(Time time) const;
  // Whether a row of this time may have been among those that are no longer kept.
  bool MayHaveForgotten(Time time) const;

  // Only the rows. The alarms on record say what to expect.
  void Persist(Archive& archive);

 private:
  static constexpr uint64_t kRows = kRowsBefore + 1 + kRowsAfter;

  struct Recording {
    uint64_t opened_row = 0;
    std::vector<std::string> channels;

    uint64_t end_row() const { return opened_row + 1 + kRowsAfter; }
  };

  // `rows` start at `first_row`.
  void KeepUpTo(uint64_t end_row, const Rows& rows, uint64_t first_row);
  v1::AlarmRows Cut(uint64_t id, const v1::StreamConfig& config) const;

  size_t channels_;
  uint64_t rows_ = 0;
  bool has_times_ = false;
  // Rings of the latest rows.
  std::vector<double> values_;
  std::vector<int64_t> times_;
  std::map<uint64_t, Recording> unfinished_;  // by id, and so in order of ending
};

}  // namespace lockstep
