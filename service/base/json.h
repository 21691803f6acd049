// The API's messages as JSON.
#pragma once

#include <absl/status/status.h>
#include <google/protobuf/message.h>

#include <string>

namespace lockstep {

// One line, with the proto's field names and with zero values.
std::string ToJson(const google::protobuf::Message& message);

absl::Status FromJson(const std::string& json, google::protobuf::Message& message);

// A file that is absent leaves the message as it is.
absl::Status ReadJsonFile(const std::string& path, google::protobuf::Message& message);

}  // namespace lockstep
