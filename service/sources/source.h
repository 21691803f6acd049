// The sources that fetch their own input. Each resumes where its streams are.
#pragma once

#include <absl/status/status.h>

#include <string>
#include <string_view>

#include "service/sources/declaration.h"
#include "service/sources/host.h"

namespace lockstep {

// "prometheus", "file" or "mqtt"; empty if it has none.
std::string_view SourceKind(const Declaration& declaration);

// Finds what is wrong with the options, and makes no connection.
absl::Status CheckSource(const Declaration& declaration);

// Returns when the input ends, when the host is no longer on, or at a failure from which it would
// have to begin again.
absl::Status RunSource(const Declaration& declaration, SourceHost& host);

// Gives an MQTT source a client id, unless it has one. `server` tells that server from any other.
void NameMqttClient(const std::string& server, Declaration& declaration);

// The parts of CheckSource and RunSource.
absl::Status CheckPrometheus(const PrometheusOptions& options);
absl::Status PollPrometheus(const Declaration& declaration, SourceHost& host);
absl::Status FollowFile(const Declaration& declaration, SourceHost& host);
absl::Status CheckMqtt(const MqttOptions& options, const LabelRules& rules);
absl::Status FollowMqtt(const Declaration& declaration, SourceHost& host);

}  // namespace lockstep
