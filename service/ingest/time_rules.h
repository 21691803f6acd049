// The rules for rows' times, which are nanoseconds since 1970. Batches and files share them.
#pragma once

#include <absl/status/status.h>
#include <google/protobuf/duration.pb.h>
#include <google/protobuf/timestamp.pb.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "lockstep/v1/config.pb.h"

namespace lockstep {

inline constexpr int64_t kNanosPerSecond = 1'000'000'000;
inline constexpr int64_t kNanosPerMinute = 60 * kNanosPerSecond;
inline constexpr int64_t kNanosPerDay = 24 * 60 * kNanosPerMinute;
// Short enough that a few of them added to the present still fit in 64 bits.
inline constexpr int64_t kLongestDuration = 3653 * kNanosPerDay;

// Nothing for a time that is malformed, or outside the years 1678 to 2261.
std::optional<int64_t> ToNanos(const google::protobuf::Timestamp& time);
std::string TimeText(int64_t time);

absl::Status CheckDuration(std::string_view name, const google::protobuf::Duration& duration);
// For a duration that has passed CheckDuration.
int64_t ToNanos(const google::protobuf::Duration& duration);

// One row far in the future would make every later row late. A day allows for local times that are
// read as UTC.
inline constexpr int64_t kMaxNanosAhead = kNanosPerDay;

enum class TimeFault { kNone, kRepeats, kRunsBackwards, kFarInFuture };

// `previous` is the time of the row before, if there is one, and `now` is the wall clock.
constexpr TimeFault CheckTime(int64_t time, std::optional<int64_t> previous, int64_t now) {
  if (time > now + kMaxNanosAhead) return TimeFault::kFarInFuture;
  if (!previous || time > *previous) return TimeFault::kNone;
  return time == *previous ? TimeFault::kRepeats : TimeFault::kRunsBackwards;
}

// The name of a setting that is given as a duration, and so needs rows with times.
inline std::optional<std::string_view> SettingThatNeedsTimes(const v1::Settings& settings) {
  if (settings.false_alarm_every().has_time()) return "false_alarm_every";
  if (settings.relearn_after().has_time()) return "relearn_after";
  if (settings.cycle().has_time()) return "cycle";
  return std::nullopt;
}

}  // namespace lockstep
