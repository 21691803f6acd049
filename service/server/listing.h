// The list calls. Each response is one listing, and its token leads to the next.
#pragma once

#include <absl/status/statusor.h>

#include <functional>

#include "lockstep/v1/service.pb.h"
#include "service/server/auth/access.h"
#include "service/streams/alarm_history.h"
#include "service/streams/registry.h"

namespace lockstep {

absl::StatusOr<v1::ListAlarmsResponse> ListAlarms(const AlarmHistory& history,
                                                  const v1::ListAlarmsRequest& request);

// Asks each stream on its own strand, and calls `done` when the last has answered.
void StartListingStreams(const Registry& registry, const Grant& caller,
                         const v1::ListStreamsRequest& request, v1::ListStreamsResponse& response,
                         std::function<void()> done);

// For the listings that each worker of a cluster gave for the request, merged into one response.
void TrimListing(const v1::ListStreamsRequest& request, v1::ListStreamsResponse& response);

}  // namespace lockstep
