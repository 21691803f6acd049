// The baseline, detectors and alarms of one stream.
#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "lockstep/v1/alarm.pb.h"
#include "lockstep/v1/config.pb.h"
#include "lockstep/v1/status.pb.h"
#include "service/monitor/entry.h"

namespace lockstep {

namespace v1 {
class Overview;
class SavedMonitor;
}  // namespace v1
class Archive;
class Pipeline;

// How many of the latest alarms an overview shows.
inline constexpr size_t kOverviewAlarms = 200;

// A Monitor has no clock, thread, socket or file. With one build on one instruction set, the same
// entries give the same events however the rows are cut into batches and wherever a Save and
// Restore falls, and however many idle cores help with a wide row. It is not thread-safe.
class Monitor {
 public:
  // Fails with INVALID_ARGUMENT, naming the channel or setting at fault.
  static absl::StatusOr<Monitor> Create(const v1::StreamConfig& config);
  // Fails with DATA_LOSS on a damaged state and FAILED_PRECONDITION on a newer version's.
  static absl::StatusOr<Monitor> Restore(v1::SavedMonitor saved);

  Monitor(Monitor&&) noexcept;
  Monitor& operator=(Monitor&&) noexcept;
  ~Monitor();

  // Rows must already be checked: whole, and in time order but where a clock is set back.
  std::vector<v1::AlarmEvent> Apply(const Entry& entry);
  // The same, and calls `after_row` with each row's events while the Monitor is as of that row.
  std::vector<v1::AlarmEvent> Apply(const Rows& rows, RowHook after_row);

  // Of each row in the last Rows: something so surprising comes about once in 10^rarity rows.
  std::span<const float> rarities() const;

  v1::SavedMonitor Save() const;

  // The config, with the defaults that do not depend on the rows filled in.
  const v1::StreamConfig& config() const;
  uint64_t rows() const;
  std::optional<int64_t> last_time() const;
  // Everything but the name, which a Monitor does not know.
  v1::StreamStatus Status() const;
  v1::Decisions Decisions() const;

  // Of the channel at that place in the config: its name, transform, level and spread.
  v1::Series Expect(size_t column) const;
  // Its transformed value so many rows ago, and what cycles and companions add to its level then.
  // NaN if that is too far back.
  std::pair<double, double> Read(size_t column, size_t age) const;

  // The places in the config of the channels that have had no value for so long, and so many rows.
  std::vector<size_t> GoneFor(const v1::Span& span, double least_rows) const;

  // From now on, keeps a picture of about the latest `most_rows` rows.
  void StartTrace(uint64_t most_rows = UINT64_MAX, size_t columns = 256);
  // Once it is started. No alarm depends on it, so Save leaves it out.
  void PersistTrace(Archive& archive);
  // The status and that picture, with these alarms placed on it.
  v1::Overview Overview(std::span<const v1::Alarm> alarms) const;

 private:
  explicit Monitor(std::unique_ptr<Pipeline> pipeline);

  std::unique_ptr<Pipeline> pipeline_;
};

}  // namespace lockstep
