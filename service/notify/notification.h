// What a webhook and an Alertmanager are sent.
#pragma once

#include <absl/status/statusor.h>

#include <span>
#include <string>

#include "lockstep/v1/server.pb.h"
#include "lockstep/v1/service.pb.h"
#include "service/base/time.h"
#include "service/net/http_client.h"

namespace lockstep {

// Checks the target. It makes no call.
absl::StatusOr<HttpClient> OpenTarget(const v1::NotifyTarget& target);
absl::Status CheckLabelName(const std::string& name);

// For an event that pages, resolves or has an alarm. `page_url` may be empty.
v1::Notification MakeNotification(const std::string& stream, uint64_t stream_id,
                                  v1::AlarmEvent event, const v1::NotifyTarget& target,
                                  const std::string& page_url);

// The body for Alertmanager's /api/v2/alerts. What is resolved ends at `end`.
std::string AlertsJson(std::span<const v1::Notification> notifications, Time now, Time end);

}  // namespace lockstep
