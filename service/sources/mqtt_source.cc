// Stores the messages of an MQTT broker as ticks, and only then acknowledges them.
#include <absl/container/flat_hash_map.h>
#include <libdeflate.h>

#include <cmath>
#include <format>
#include <ranges>

#include "service/base/invalid.h"
#include "service/base/quoting.h"
#include "service/ingest/time_rules.h"
#include "service/sources/mqtt_client.h"
#include "service/sources/mqtt_message.h"
#include "service/sources/source.h"
#include "service/sources/tick_batches.h"

namespace lockstep {
namespace {

std::vector<TopicFilter> FiltersOf(const MqttOptions& options) {
  return std::vector<TopicFilter>(options.topics.begin(), options.topics.end());
}

absl::StatusOr<std::unique_ptr<MqttClient>> OpenClient(const MqttOptions& options) {
  return MqttClient::Open(options, FiltersOf(options) |
                                       std::views::transform(&TopicFilter::filter) |
                                       std::ranges::to<std::vector>());
}

// The messages that have come together.
class Delivery {
 public:
  Delivery(const Declaration& declaration, const std::vector<TopicFilter>& filters)
      : declaration_(declaration),
        filters_(filters),
        batches_(declaration, kDefaultMqttInterval, /*may_lag=*/false) {}

  absl::Status Add(const MqttMessage& message) {
    const absl::StatusOr<MqttValues> read = ReadPayload(
        message.payload, declaration_.mqtt, declaration_.stream.config().settings().timezone());
    if (!read.ok()) return Match(message.topic) ? read.status() : absl::OkStatus();
    // Such a value would wait unwatched until its time came.
    const bool is_ahead = read->time > arrival_ + kClockTolerance;
    const Time time = is_ahead ? arrival_ : read->time.value_or(arrival_);
    for (const auto& [key, value] : read->values) {
      if (std::isnan(value)) continue;
      if (const std::optional<TickBatches::Column> column = ColumnOf(message.topic, key))
        batches_.AddTick(*column, time, value);
    }
    return is_ahead ? Invalid("its time is in the future, so that of its arrival is used")
                    : absl::OkStatus();
  }

  absl::Status Send(SourceHost& host) const { return batches_.Send(host); }

 private:
  // The session may still have the subscriptions of an earlier config file.
  std::optional<Labels> Match(const std::string& topic) const {
    for (const TopicFilter& filter : filters_) {
      if (std::optional<Labels> labels = filter.Match(topic)) return labels;
    }
    return std::nullopt;
  }

  std::optional<TickBatches::Column> ColumnOf(const std::string& topic, const std::string& key) {
    const std::string keyed = key.empty() ? "" : topic + "/" + key;
    const std::string& name = key.empty() ? topic : keyed;
    if (const auto found = columns_.find(name); found != columns_.end()) return found->second;
    const std::optional<Labels> labels = Match(topic);
    if (!labels) return std::nullopt;
    const TickBatches::Column column = batches_.AddColumn(*labels);
    DescribeChannel(declaration_, name, key, *labels, column.channel());
    return columns_.emplace(name, column).first->second;
  }

  const Declaration& declaration_;
  const std::vector<TopicFilter>& filters_;
  const Time arrival_ = Now();
  TickBatches batches_;
  absl::flat_hash_map<std::string, TickBatches::Column> columns_;  // by name
};

// Until the host is off, the connection fails, or the server `has_refused` messages.
absl::Status Listen(const Declaration& declaration, SourceHost& host, MqttClient& client,
                    bool& has_refused) {
  const std::vector<TopicFilter> filters = FiltersOf(declaration.mqtt);
  for (bool was_subscribed = false; host.IsOn();) {
    const absl::StatusOr<std::vector<MqttMessage>> messages = client.Next();
    if (!messages.ok()) return messages.status();
    if (!std::exchange(was_subscribed, client.is_subscribed()) && was_subscribed)
      host.Report(absl::OkStatus());
    Delivery delivery(declaration, filters);
    for (const MqttMessage& message : *messages) {
      if (const absl::Status status = delivery.Add(message); !status.ok())
        host.LeftOut(std::format("a message of {}: {}", Excerpt(message.topic),
                                 std::string(status.message())));
    }
    absl::Status status = delivery.Send(host);
    has_refused = !status.ok();
    if (has_refused) return status;
  }
  client.Acknowledge();
  return absl::OkStatus();
}

}  // namespace

// Every broker takes 23 letters and digits. Brokers keep sessions by it, so it must never change.
void NameMqttClient(const std::string& server, Declaration& declaration) {
  const auto mark = [](const std::string& text) {
    return libdeflate_crc32(0, text.data(), text.size());
  };
  if (declaration.mqtt.client_id.empty())
    declaration.mqtt.client_id =
        std::format("lkstp{:08x}{:08x}", mark(server), mark(declaration.name()));
}

absl::Status CheckMqtt(const MqttOptions& options, const LabelRules& rules) {
  for (const std::string& label :
       std::views::concat(rules.stream_by, rules.group_by, rules.peers_by)) {
    const auto names_it = [&](const TopicFilter& filter) { return filter.Names(label); };
    if (!std::ranges::any_of(FiltersOf(options), names_it))
      return Invalid("no topic has a level {{{}}}", Printable(label));
  }
  if (std::ranges::any_of(options.topics,
                          [](const auto& one) { return one.starts_with("$share/"); }))
    return Invalid("a shared subscription would give this stream only some of the messages");
  MqttOptions named = options;
  if (named.client_id.empty()) named.client_id = "lockstep";
  return OpenClient(named).status();
}

absl::Status FollowMqtt(const Declaration& declaration, SourceHost& host) {
  for (bool has_subscribed = false;;) {
    const absl::StatusOr<std::unique_ptr<MqttClient>> client = OpenClient(declaration.mqtt);
    if (!client.ok()) return client.status();
    bool has_refused = false;
    absl::Status status = Listen(declaration, host, **client, has_refused);
    has_subscribed |= (*client)->is_subscribed();
    // At first it is likelier a mistake than an outage.
    if (!has_subscribed || has_refused || !host.IsOn()) return status;
    host.Report(status);
    if (!host.Pause(1s)) return absl::OkStatus();
  }
}

}  // namespace lockstep
