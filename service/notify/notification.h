// A target, and what it is told of an event.
#pragma once

#include <absl/status/statusor.h>

#include <string>

#include "lockstep/v1/server.pb.h"
#include "lockstep/v1/service.pb.h"

#include "service/net/http_client.h"

namespace lockstep {

// The key that has its URL, such as "webhook".
std::string KindOf(const v1::NotifyTarget& target);
// Checks the target. It makes no call.
absl::StatusOr<HttpClient> OpenTarget(const v1::NotifyTarget& target);
absl::Status CheckLabelName(const std::string& name);

// For an event that pages, resolves or has an alarm. `page_url` may be empty.
v1::Notification MakeNotification(const std::string& stream, uint64_t stream_id,
                                  v1::AlarmEvent event, const v1::NotifyTarget& target,
                                  const std::string& page_url);

v1::Notification MakeTestPage(const v1::NotifyTarget& target);

}  // namespace lockstep
