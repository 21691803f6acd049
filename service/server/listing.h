// The list calls, a page at a time.
#pragma once

#include <absl/status/statusor.h>

#include <functional>

#include "lockstep/v1/service.pb.h"
#include "service/streams/alarm_history.h"
#include "service/streams/registry.h"

namespace lockstep {

absl::StatusOr<v1::ListAlarmsResponse> ListAlarmsPage(const AlarmHistory& history,
                                                      const v1::ListAlarmsRequest& request);

// Asks each stream on its own strand, and calls `done` when the last has answered.
void ListStreamsPage(const Registry& registry, const Grant& caller,
                     const v1::ListStreamsRequest& request, v1::ListStreamsResponse& response,
                     std::function<void()> done);

// For the pages that each worker of a cluster gave for the request, merged into one response.
void CutToOnePage(const v1::ListStreamsRequest& request, v1::ListStreamsResponse& response);

}  // namespace lockstep
