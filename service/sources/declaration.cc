#include "service/sources/declaration.h"

#include <utility>

#include "service/options/settings.h"

namespace lockstep {
namespace {

std::vector<Flag> Headed(const std::string& heading, std::vector<Flag> flags) {
  for (Flag& flag : flags) flag.heading = heading;
  return flags;
}

std::vector<Flag> PrometheusFlags(PrometheusOptions& options) {
  return {
      {"--prometheus", "URL", "In place of FILE: a Prometheus, such as http://localhost:9090.",
       StoreIn(options.http.url)},
      ListFlag("--query", "PROMQL", "Each series that it gives is a channel. May be repeated.",
               options.queries),
      {"--since", "DURATION",
       "How far back to begin, unless the stream has later rows. Default: 2d.",
       StoreLengthIn(options.since)},
      {"--step", "DURATION", "The time between rows. Default: 1m.", StoreLengthIn(options.step)},
      {"--prometheus-token-file", "FILE", "Holds a bearer token.",
       StoreIn(options.http.token_file)},
      ListFlag("--prometheus-header", "'NAME: VALUE'",
               "A header to send, such as X-Scope-OrgID. May be repeated.", options.http.headers),
      {"--prometheus-ca", "FILE", "The certificates to trust. Default: the system's.",
       StoreIn(options.http.ca_file)}};
}

std::vector<Flag> MqttFlags(MqttOptions& options) {
  return {
      {"--mqtt", "URL",
       "In place of FILE: a broker, such as mqtt://localhost or mqtts://host:8883.",
       StoreIn(options.url)},
      ListFlag("--topic", "FILTER",
               "Each topic that matches is a channel. {name} matches as + does, and names the "
               "level. May be repeated.",
               options.topics),
      ListFlag("--value-key", "KEY",
               "Where a JSON message has its value. May be repeated. Default: `value`, or else "
               "every number.",
               options.value_keys),
      {"--time-key", "KEY", "Where it has its time. Default: `time`, `timestamp` or `ts`.",
       StoreIn(options.time_key)},
      {"--mqtt-user", "NAME", "The user to log in as.", StoreIn(options.user)},
      {"--mqtt-password-file", "FILE", "Holds that user's password.",
       StoreIn(options.password_file)},
      {"--mqtt-ca", "FILE", "The certificates to trust. Default: the system's.",
       StoreIn(options.ca_file)},
      {"--mqtt-cert", "FILE", "A client certificate.", StoreIn(options.cert_file)},
      {"--mqtt-key", "FILE", "That certificate's key.", StoreIn(options.key_file)},
      {"--mqtt-client-id", "ID",
       "The broker keeps messages for this id during an outage. Default: one for this server and "
       "stream.",
       StoreIn(options.client_id)}};
}

}  // namespace

std::vector<Flag> RuleFlags(LabelRules& rules) {
  return {ListFlag("--stream-by", "LABEL", "Each value has a stream of its own, NAME/VALUE.",
                   rules.stream_by),
          ListFlag("--group-by", "LABEL", "Its value is a level of the channel's group.",
                   rules.group_by),
          ListFlag("--peers-by", "LABEL", "Series of one metric that agree in it are peers.",
                   rules.peers_by)};
}

void Declaration::Complete(v1::Channel& channel) const {
  if (const auto found = channels_by_name.find(channel.name()); found != channels_by_name.end())
    channel.MergeFrom(found->second);
}

std::vector<Flag> SourceFlags(Declaration& declaration) {
  std::vector<Flag> flags = Headed("Reading Prometheus", PrometheusFlags(declaration.prometheus));
  flags.append_range(Headed("Reading MQTT", MqttFlags(declaration.mqtt)));
  flags.append_range(
      Headed("Labels and named levels (each may be repeated)", RuleFlags(declaration.rules)));
  return flags;
}

}  // namespace lockstep
