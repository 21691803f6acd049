// The bodies that Alertmanager, Slack and PagerDuty take.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "lockstep/v1/service.pb.h"
#include "service/base/time.h"

namespace lockstep {

// For /api/v2/alerts. What is resolved ends at `end`.
std::string AlertsJson(std::span<const v1::Notification> notifications, Time now, Time end);

// For an incoming webhook.
std::string SlackJson(const v1::Notification& notification);

// For the Events API v2, each in a call of its own.
std::vector<std::string> PagerDutyJson(const v1::Notification& notification,
                                       const std::string& routing_key);

}  // namespace lockstep
