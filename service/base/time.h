// The one kind of time and of duration, and their forms in the API.
#pragma once

#include <google/protobuf/timestamp.pb.h>

#include <chrono>

namespace lockstep {

using Duration = std::chrono::nanoseconds;
using Time = std::chrono::sys_time<Duration>;
using Seconds = std::chrono::duration<double>;

google::protobuf::Timestamp ToTimestamp(Time time);
inline google::protobuf::Timestamp ToTimestamp(int64_t nanoseconds) {
  return ToTimestamp(Time(Duration(nanoseconds)));
}

}  // namespace lockstep
