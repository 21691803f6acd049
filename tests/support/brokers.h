// Runs real NATS brokers on loopback, with JetStream and MQTT.
#pragma once

#include <csignal>
#include <memory>
#include <string>
#include <vector>

#include "tests/support/program.h"

namespace lockstep {

class Brokers {
 public:
  // Returns once each listens. `more_config` goes into every broker's file.
  explicit Brokers(size_t count, const std::string& more_config = "");

  size_t size() const { return brokers_.size(); }
  // For --nats.
  std::string Urls(const std::string& scheme_and_host = "nats://127.0.0.1") const;
  std::string MqttPort() const { return std::to_string(brokers_[0].mqtt_port); }
  std::string Directory(size_t index) const {
    return scratch_.path() + "/broker" + std::to_string(index);
  }
  const Program& program(size_t index) const { return *brokers_[index].program; }

  // What they have all written, over all their starts.
  std::string Log() const;

  void Stop(size_t index, int signal = SIGKILL);
  // After Stop: starts it again on the same ports and directory.
  void Start(size_t index);

 private:
  struct Broker {
    int port;
    int route_port;
    int mqtt_port;
    std::string config_path;
    std::unique_ptr<Program> program;
  };

  Scratch scratch_;
  std::vector<Broker> brokers_;
  std::string past_log_;
};

}  // namespace lockstep
