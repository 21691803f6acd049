#include "service/ingest/time_rules.h"

#include <absl/time/time.h>
#include <google/protobuf/util/time_util.h>

#include <limits>

#include "service/base/names.h"

namespace lockstep {

std::optional<int64_t> ToNanos(const google::protobuf::Timestamp& time) {
  constexpr int64_t kLimit = std::numeric_limits<int64_t>::max() / kNanosPerSecond;
  if (time.seconds() <= -kLimit || time.seconds() >= kLimit) return std::nullopt;
  if (time.nanos() < 0 || time.nanos() >= kNanosPerSecond) return std::nullopt;
  return time.seconds() * kNanosPerSecond + time.nanos();
}

std::string TimeText(int64_t time) {
  return absl::FormatTime("%Y-%m-%dT%H:%M:%E*SZ", absl::FromUnixNanos(time), absl::UTCTimeZone());
}

int64_t ToNanos(const google::protobuf::Duration& duration) {
  return google::protobuf::util::TimeUtil::DurationToNanoseconds(duration);
}

absl::Status CheckDuration(std::string_view name, const google::protobuf::Duration& duration) {
  if (duration.seconds() >= 0 && duration.seconds() <= kLongestDuration / kNanosPerSecond &&
      duration.nanos() >= 0 && duration.nanos() < kNanosPerSecond && ToNanos(duration) > 0) {
    return absl::OkStatus();
  }
  return Invalid("{} must be a duration above 0 and up to 10 years", name);
}

}  // namespace lockstep
