// The API's messages as JSON.
#pragma once

#include <absl/status/status.h>
#include <google/protobuf/message.h>

#include <string>

namespace lockstep {

// One line, with the proto's field names and with zero values.
std::string ToJson(const google::protobuf::Message& message);

absl::Status FromJson(const std::string& json, google::protobuf::Message& message);

}  // namespace lockstep
