// A lasting subscription at an MQTT broker, whose messages are acknowledged when the caller says.
#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "service/base/time.h"
#include "service/sources/declaration.h"

struct mosquitto;

namespace lockstep {

struct MqttMessage {
  std::string topic;
  std::string payload;
};

// It speaks MQTT 3.1.1 at QoS 1. After a failure, make another. Not thread-safe.
class MqttClient {
 public:
  // Makes no connection.
  static absl::StatusOr<std::unique_ptr<MqttClient>> Open(const MqttOptions& options,
                                                          std::vector<std::string> filters);
  MqttClient(const MqttClient&) = delete;
  MqttClient& operator=(const MqttClient&) = delete;
  ~MqttClient();

  // Acknowledges the messages that it gave last time, and gives those that have come since. It
  // waits a moment if there are none. The first call begins to connect.
  absl::StatusOr<std::vector<MqttMessage>> Next();
  // For the messages that it gave last, if there is to be no further call.
  void Acknowledge();
  bool is_subscribed() const { return granted_ == filters_.size(); }

 private:
  MqttClient() = default;

  absl::Status Configure(const MqttOptions& options);
  void SetCallbacks();
  absl::Status StatusOf(int code) const;

  mosquitto* client_ = nullptr;
  std::string host_;
  int port_ = 0;
  std::vector<std::string> filters_;
  size_t granted_ = 0;
  std::optional<Time> deadline_;  // for being subscribed
  absl::Status refusal_;
  std::vector<MqttMessage> messages_;
  size_t bytes_ = 0;
  uint64_t packets_ = 0;
};

}  // namespace lockstep
