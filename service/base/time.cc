#include "service/base/time.h"

#include <google/protobuf/util/time_util.h>

namespace lockstep {

google::protobuf::Timestamp ToTimestamp(Time time) {
  return google::protobuf::util::TimeUtil::NanosecondsToTimestamp(time.time_since_epoch().count());
}

}  // namespace lockstep
