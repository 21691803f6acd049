#include "tests/support/brokers.h"

#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cstdlib>
#include <sstream>

namespace lockstep {
namespace {

// Below the ports that the system hands out, so that none is taken while its broker is down.
int FreePort() {
  // Each process has a range of its own, since ports are chosen before any is in use.
  static int next = 10'000 + getpid() % 1000 * 22;
  while (true) {
    const int port = next++;
    const sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
    const int probe = socket(AF_INET, SOCK_STREAM, 0);
    if (probe < 0) throw std::runtime_error("cannot make a socket");
    const bool is_free =
        bind(probe, reinterpret_cast<const sockaddr*>(&address), sizeof(address)) == 0;
    close(probe);
    if (is_free) return port;
  }
}

// tests/other-versions names another.
std::string NatsServer() {
  const char* other = std::getenv("LOCKSTEP_NATS_SERVER");
  return other != nullptr ? other : "/usr/sbin/nats-server";
}

}  // namespace

Brokers::Brokers(size_t count, const std::string& more_config) {
  std::string routes;
  while (brokers_.size() < count) {
    brokers_.push_back({FreePort(), FreePort(), FreePort()});
    routes += "\"nats://127.0.0.1:" + std::to_string(brokers_.back().route_port) + "\", ";
  }
  for (size_t index = 0; index < count; ++index) {
    Broker& broker = brokers_[index];
    std::ostringstream config;
    config << "server_name: broker" << index << "\nlisten: 127.0.0.1:" << broker.port
           << "\njetstream { store_dir: \"" << Directory(index) << "\" }"
           << "\nmqtt { listen: 127.0.0.1:" << broker.mqtt_port << " }\n"
           << more_config << "\n";
    if (count > 1)
      config << "cluster { name: test, listen: \"127.0.0.1:" << broker.route_port << "\", routes: ["
             << routes << "] }\n";
    broker.config_path = scratch_.Write(config.str());
    Start(index);
  }
}

std::string Brokers::Urls(const std::string& scheme_and_host) const {
  std::string urls;
  for (const Broker& broker : brokers_)
    urls += (urls.empty() ? "" : ",") + scheme_and_host + ":" + std::to_string(broker.port);
  return urls;
}

std::string Brokers::Log() const {
  std::string log = past_log_;
  for (const Broker& broker : brokers_) log += broker.program ? broker.program->Output() : "";
  return log;
}

void Brokers::Stop(size_t index, int signal) {
  brokers_[index].program->Signal(signal);
  past_log_ += brokers_[index].program->Finish().err;
  brokers_[index].program.reset();
}

void Brokers::Start(size_t index) {
  Broker& broker = brokers_[index];
  // A test that crashes leaves no broker behind.
  broker.program = std::make_unique<Program>(std::vector<std::string>{
      "setpriv", "--pdeathsig", "KILL", NatsServer(), "--config", broker.config_path});
  if (!broker.program->WaitFor("Server is ready"))
    throw std::runtime_error("nats-server did not start: " + broker.program->Output());
}

}  // namespace lockstep
