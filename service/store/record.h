// The pieces in which a stream is stored.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace lockstep {

struct Record {
  // These values are part of the format.
  enum Kind : uint8_t {
    kSnapshotPart = 1,  // together, a SavedStream
    kLogEntry = 2,      // a LogEntry, numbered from 1 after each snapshot
    kEvent = 3,         // an AlarmEvent, by revision
    kAlarmRows = 4,     // an AlarmRows, by alarm id
  };

  Kind kind;
  uint64_t number;
  std::string bytes;
};

// Only the rows of a stream's latest alarms are kept.
inline constexpr uint64_t kKeptAlarmRows = 1000;

enum class WithAlarmRows : bool { kNo, kYes };

// All that brings a stream back, in order.
struct StoredStream {
  // Empty until the first one. The log then begins with the stream's creation.
  std::string snapshot;
  std::vector<std::string> log;
  std::vector<std::string> events;
  // Only if it was asked for.
  std::vector<Record> alarm_rows;
};

}  // namespace lockstep
