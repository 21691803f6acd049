// What the topic and the payload of an MQTT message say.
#pragma once

#include <absl/status/statusor.h>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "service/sources/declaration.h"
#include "service/sources/series.h"

namespace lockstep {

// A topic filter whose levels may be named, as in plant/{pump}/#.
class TopicFilter {
 public:
  explicit TopicFilter(const std::string& text);

  // As the broker takes it.
  const std::string& filter() const { return filter_; }
  bool Names(const std::string& label) const;
  // The named levels, which point into this and into the topic. Nothing if it does not match.
  std::optional<Labels> Match(const std::string& topic) const;

 private:
  std::string filter_;
  std::vector<std::string> names_;  // of each level, or empty
};

struct MqttValues {
  struct Value {
    // Empty for a message's only value, whose channel is named by the topic alone.
    std::string key;
    double value;
  };

  std::vector<Value> values;
  // Nothing if the message does not say.
  std::optional<Time> time;
};

absl::StatusOr<MqttValues> ReadPayload(const std::string& payload, const MqttOptions& options,
                                       const std::string& timezone);

}  // namespace lockstep
