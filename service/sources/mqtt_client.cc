#include "service/sources/mqtt_client.h"

#include <absl/strings/numbers.h>
#include <mosquitto.h>
#include <poll.h>

#include <format>
#include <utility>

#include "service/base/invalid.h"
#include "service/base/quoting.h"

namespace lockstep {
namespace {

constexpr int kKeepAliveSeconds = 30;
constexpr int kWaitMilliseconds = 100;
constexpr Duration kLongestConnecting = 15s;
constexpr size_t kMostMessages = 8192;
constexpr size_t kMostMessageBytes = size_t{16} << 20;
constexpr int kRefusedSubscription = 0x80;

const char* OrNull(const std::string& text) { return text.empty() ? nullptr : text.c_str(); }

MqttClient& Own(void* client) { return *static_cast<MqttClient*>(client); }

}  // namespace

absl::StatusOr<std::unique_ptr<MqttClient>> MqttClient::Open(const MqttOptions& options,
                                                             std::vector<std::string> filters) {
  [[maybe_unused]] static const int started = mosquitto_lib_init();
  for (const std::string& filter : filters) {
    if (filter.empty() || mosquitto_sub_topic_check(filter.c_str()) != MOSQ_ERR_SUCCESS)
      return Invalid("{} is not a topic filter, such as plant/{{pump}}/#", Excerpt(filter));
  }
  std::unique_ptr<MqttClient> client(new MqttClient);
  client->filters_ = std::move(filters);
  client->client_ = mosquitto_new(options.client_id.c_str(), /*clean_session=*/false, client.get());
  if (client->client_ == nullptr) return Invalid("--mqtt-client-id is not a client id");
  // Otherwise the library would acknowledge each message as soon as it has read it. With this it
  // writes only when it is told to.
  mosquitto_threaded_set(client->client_, true);
  mosquitto_int_option(client->client_, MOSQ_OPT_TCP_NODELAY, 1);
  client->SetCallbacks();
  if (absl::Status status = client->Configure(options); !status.ok()) return status;
  return client;
}

MqttClient::~MqttClient() { mosquitto_destroy(client_); }

absl::Status MqttClient::Configure(const MqttOptions& options) {
  const bool tls = options.url.starts_with("mqtts://");
  std::string place = options.url.substr(std::min(options.url.find("://") + 3, options.url.size()));
  if (place.ends_with('/')) place.pop_back();
  if (place.ends_with(']') || !place.contains(':')) place += tls ? ":8883" : ":1883";
  host_ = place.substr(0, place.rfind(':'));
  if (host_.starts_with('[') && host_.ends_with(']')) host_ = host_.substr(1, host_.size() - 2);
  const bool has_port = absl::SimpleAtoi(place.substr(place.rfind(':') + 1), &port_) && port_ > 0 &&
                        port_ <= UINT16_MAX;
  // The URL is not shown, since someone may have put a password in it.
  if ((!tls && !options.url.starts_with("mqtt://")) || !has_port || host_.empty() ||
      host_.contains('@'))
    return Invalid("--mqtt is mqtt://HOST:PORT or mqtts://HOST:PORT; see also --mqtt-user");

  const absl::StatusOr<std::string> password = ReadToken(options.password_file);
  if (!password.ok()) return password.status();
  if (mosquitto_username_pw_set(client_, OrNull(options.user), OrNull(*password)) != 0)
    return Invalid("--mqtt-password-file needs --mqtt-user");
  const bool has_keys = !(options.ca_file + options.cert_file + options.key_file).empty();
  if (!tls) return has_keys ? Invalid("certificates need an mqtts:// URL") : absl::OkStatus();
  // The library has no way to give a client certificate but with some authorities.
  const char* system = options.ca_file.empty() ? "/etc/ssl/certs" : nullptr;
  if (mosquitto_tls_set(client_, OrNull(options.ca_file), system, OrNull(options.cert_file),
                        OrNull(options.key_file), nullptr) != 0)
    return Invalid(
        "--mqtt-ca, --mqtt-cert and --mqtt-key must be readable, and the last two go together");
  return absl::OkStatus();
}

void MqttClient::SetCallbacks() {
  mosquitto_connect_callback_set(client_, [](mosquitto* client, void* self, int code) {
    if (code != 0) {
      Own(self).refusal_ = absl::UnavailableError(mosquitto_connack_string(code));
      return;
    }
    for (const std::string& filter : Own(self).filters_)
      mosquitto_subscribe(client, nullptr, filter.c_str(), 1);
  });
  mosquitto_subscribe_callback_set(
      client_, [](mosquitto*, void* self, int /*id*/, int count, const int* granted) {
        ++Own(self).granted_;
        if (count > 0 && *granted == kRefusedSubscription)
          Own(self).refusal_ = absl::UnavailableError("the broker refuses a topic");
      });
  mosquitto_message_callback_set(
      client_, [](mosquitto*, void* self, const mosquitto_message* message) {
        ++Own(self).packets_;
        // A retained message is sent at each connection, however old it is.
        if (message->retain || message->payloadlen == 0) return;
        Own(self).bytes_ += message->payloadlen;
        Own(self).messages_.emplace_back(
            message->topic,
            std::string(static_cast<const char*>(message->payload), message->payloadlen));
      });
}

absl::Status MqttClient::StatusOf(int code) const {
  if (!refusal_.ok() || code == MOSQ_ERR_SUCCESS) return refusal_;
  return absl::UnavailableError(std::format("{}:{}: {}", host_, port_, mosquitto_strerror(code)));
}

void MqttClient::Acknowledge() {
  if (mosquitto_want_write(client_)) mosquitto_loop_write(client_, 1);
}

absl::StatusOr<std::vector<MqttMessage>> MqttClient::Next() {
  int code = MOSQ_ERR_SUCCESS;
  if (!deadline_) {
    deadline_ = Now() + kLongestConnecting;
    code = mosquitto_connect_async(client_, host_.c_str(), port_, kKeepAliveSeconds);
  } else if (!is_subscribed() && Now() > *deadline_) {
    return absl::UnavailableError(std::format("{}:{} does not answer", host_, port_));
  }
  if (code == 0) code = mosquitto_loop_misc(client_);
  if (code == 0) code = mosquitto_loop_write(client_, 1);
  pollfd socket{mosquitto_socket(client_), POLLIN};
  // TLS may hold what has already been read from the socket, so it reads before it waits.
  for (bool may_wait = true;
       code == 0 && messages_.size() < kMostMessages && bytes_ < kMostMessageBytes;) {
    const uint64_t before = packets_;
    code = mosquitto_loop_read(client_, 1);
    if (packets_ > before) continue;
    const bool waits = std::exchange(may_wait, false) && messages_.empty() && is_subscribed();
    if (code != 0 || poll(&socket, 1, waits ? kWaitMilliseconds : is_subscribed() ? 0 : 10) <= 0)
      break;
  }
  bytes_ = 0;
  // What came before a failure is still wanted. The next call meets the failure again.
  if (absl::Status status = StatusOf(code); !status.ok() && messages_.empty()) return status;
  return std::exchange(messages_, {});
}

}  // namespace lockstep
