// The one kind of time and of duration, and their forms in the API.
#pragma once

#include <absl/status/status.h>
#include <google/protobuf/duration.pb.h>
#include <google/protobuf/timestamp.pb.h>

#include <chrono>
#include <cstdint>
#include <numeric>
#include <optional>
#include <string>
#include <string_view>

namespace lockstep {

using namespace std::chrono_literals;

using Duration = std::chrono::nanoseconds;
using Time = std::chrono::sys_time<Duration>;
using Seconds = std::chrono::duration<double>;

// Short enough that a few of them added to the present still fit in 64 bits.
inline constexpr Duration kLongestDuration = std::chrono::days(3653);

// The wall clock.
inline Time Now() { return std::chrono::system_clock::now(); }

// Rows and stored messages hold times as nanoseconds since 1970.
constexpr Time FromNanos(int64_t nanoseconds) { return Time(Duration(nanoseconds)); }
constexpr int64_t ToNanos(Time time) { return time.time_since_epoch().count(); }

// These two hold for times that are further apart than a Duration can count.
constexpr Time Midpoint(Time a, Time b) { return FromNanos(std::midpoint(ToNanos(a), ToNanos(b))); }
// From 0 to kLongestDuration.
Duration Elapsed(Time earlier, Time later);
// From a time to a later one, which may be further than a Duration reaches.
inline Seconds Between(Time earlier, Time later) {
  using Unsigned = std::chrono::duration<uint64_t, std::nano>;
  return Unsigned(later.time_since_epoch()) - Unsigned(earlier.time_since_epoch());
}

google::protobuf::Timestamp ToTimestamp(Time time);
// Nothing for a time that is malformed, or outside the years 1678 to 2261.
std::optional<Time> ToTime(const google::protobuf::Timestamp& time);

absl::Status CheckDuration(std::string_view name, const google::protobuf::Duration& duration);
// For a duration that has been checked.
Duration ToDuration(const google::protobuf::Duration& duration);

// As in 2024-03-14T15:30:00.5Z.
std::string TimeText(Time time);
// What follows the seconds: ".5", or nothing.
std::string FractionText(Duration fraction);

}  // namespace lockstep
