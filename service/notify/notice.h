// What a webhook and an Alertmanager are sent.
#pragma once

#include <absl/status/statusor.h>

#include <span>
#include <string>

#include "lockstep/v1/server.pb.h"
#include "lockstep/v1/service.pb.h"
#include "service/base/endpoint.h"

namespace lockstep {

// Checks the target. It makes no call.
absl::StatusOr<Endpoint> OpenTarget(const v1::NotifyTarget& target);
absl::Status CheckLabelName(const std::string& name);

// For an event that pages, resolves or has an alarm. `page_url` may be empty.
v1::Notification MakeNotification(const std::string& stream, uint64_t stream_id,
                                  v1::AlarmEvent event, const v1::NotifyTarget& target,
                                  const std::string& page_url);

// The body for Alertmanager's /api/v2/alerts. `now` is in nanoseconds since 1970.
std::string AlertsJson(std::span<const v1::Notification> notifications, int64_t now);

}  // namespace lockstep
