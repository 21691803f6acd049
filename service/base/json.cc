#include "service/base/json.h"

#include <google/protobuf/util/json_util.h>

#include <stdexcept>

#include "service/base/file.h"
#include "service/base/invalid.h"
#include "service/base/quoting.h"

namespace lockstep {

std::string ToJson(const google::protobuf::Message& message) {
  google::protobuf::util::JsonPrintOptions options;
  options.preserve_proto_field_names = true;
  options.always_print_primitive_fields = true;
  std::string json;
  const auto status = google::protobuf::util::MessageToJsonString(message, &json, options);
  if (!status.ok()) throw std::runtime_error("cannot write JSON: " + status.ToString());
  return json;
}

absl::Status FromJson(const std::string& json, google::protobuf::Message& message) {
  const auto status = google::protobuf::util::JsonStringToMessage(json, &message);
  if (status.ok()) return absl::OkStatus();
  return Invalid("not a {} in JSON: {}", message.GetDescriptor()->name(),
                 Quoted(std::string(status.message())));
}

absl::Status ReadJsonFile(const std::string& path, google::protobuf::Message& message) {
  const absl::StatusOr<std::string> json = ReadWholeFile(path);
  if (!json.ok()) return absl::IsNotFound(json.status()) ? absl::OkStatus() : json.status();
  // The parser's own message could quote a secret.
  if (FromJson(*json, message).ok()) return absl::OkStatus();
  return absl::DataLossError(path + " is damaged");
}

}  // namespace lockstep
