// The one kind of time and of duration, and their forms in the API.
#pragma once

#include <google/protobuf/timestamp.pb.h>

#include <chrono>

namespace lockstep {

using Duration = std::chrono::nanoseconds;
using Time = std::chrono::sys_time<Duration>;
using Seconds = std::chrono::duration<double>;

// From a time to a later one, which may be further than a Duration reaches.
inline Seconds Between(Time earlier, Time later) {
  using Unsigned = std::chrono::duration<uint64_t, std::nano>;
  return Unsigned(later.time_since_epoch()) - Unsigned(earlier.time_since_epoch());
}

google::protobuf::Timestamp ToTimestamp(Time time);
inline google::protobuf::Timestamp ToTimestamp(int64_t nanoseconds) {
  return ToTimestamp(Time(Duration(nanoseconds)));
}

}  // namespace lockstep
