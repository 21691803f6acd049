#include "service/base/time.h"

#include <google/protobuf/util/time_util.h>

#include <algorithm>
#include <format>

#include "service/base/invalid.h"

namespace lockstep {
namespace {

using google::protobuf::util::TimeUtil;

bool IsFraction(Duration length) { return length >= 0s && length < 1s; }

}  // namespace

Duration Elapsed(Time earlier, Time later) {
  if (later <= earlier) return 0s;
  const uint64_t length =
      static_cast<uint64_t>(ToNanos(later)) - static_cast<uint64_t>(ToNanos(earlier));
  return Duration(std::min<uint64_t>(length, kLongestDuration.count()));
}

google::protobuf::Timestamp ToTimestamp(Time time) {
  return TimeUtil::NanosecondsToTimestamp(ToNanos(time));
}

std::optional<Time> ToTime(const google::protobuf::Timestamp& time) {
  constexpr auto kLimit = std::chrono::floor<std::chrono::seconds>(Duration::max());
  const std::chrono::seconds whole(time.seconds());
  const Duration fraction(time.nanos());
  if (whole <= -kLimit || whole >= kLimit || !IsFraction(fraction)) return std::nullopt;
  return Time(whole + fraction);
}

absl::Status CheckDuration(std::string_view name, const google::protobuf::Duration& duration) {
  if (duration.seconds() >= 0 && duration.seconds() <= kLongestDuration / 1s &&
      IsFraction(Duration(duration.nanos())) && ToDuration(duration) > 0s) {
    return absl::OkStatus();
  }
  return Invalid("{} must be a duration above 0 and up to 10 years", name);
}

Duration ToDuration(const google::protobuf::Duration& duration) {
  return Duration(TimeUtil::DurationToNanoseconds(duration));
}

std::string TimeText(Time time) {
  const google::protobuf::Timestamp parts = ToTimestamp(time);
  return std::format("{:%FT%T}{}Z", std::chrono::sys_seconds(std::chrono::seconds(parts.seconds())),
                     FractionText(Duration(parts.nanos())));
}

std::string FractionText(Duration fraction) {
  if (fraction == 0s) return "";
  const std::string digits = std::format(".{:09}", fraction.count());
  return digits.substr(0, digits.find_last_not_of('0') + 1);
}

}  // namespace lockstep
