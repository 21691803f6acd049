// A stream, or a fleet of them, as the config file or `lockstep send` describes it.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "lockstep/v1/service.pb.h"
#include "service/base/time.h"
#include "service/net/http_client.h"
#include "service/options/flag.h"
#include "service/tables/table.h"
#include "service/tables/table_sender.h"

namespace lockstep {

struct PrometheusOptions {
  HttpClientOptions http{.timeout = std::chrono::minutes(2)};
  std::vector<std::string> queries;
  Duration since = 48h;
  Duration step = 1min;
};

struct FileOptions {
  std::string path;
  TableOptions table;
};

inline constexpr std::chrono::seconds kDefaultMqttInterval{10};

struct MqttOptions {
  std::string url;
  std::vector<std::string> topics;
  std::vector<std::string> value_keys;
  std::string time_key;
  std::string client_id;
  std::string user;
  std::string password_file;
  std::string ca_file;
  std::string cert_file;
  std::string key_file;
};

// The labels, or the named levels of a topic, that place a series.
struct LabelRules {
  std::vector<std::string> stream_by;
  std::vector<std::string> group_by;
  std::vector<std::string> peers_by;
};

struct Declaration {
  const std::string& name() const { return stream.stream(); }
  // A fleet's streams have its name, a slash, and the values of `stream_by`.
  bool is_fleet() const { return !rules.stream_by.empty(); }
  bool Covers(const std::string& stream_name) const {
    return is_fleet() ? stream_name.starts_with(name() + "/") : stream_name == name();
  }
  // Gives the channel whatever is declared for one of its name.
  void Complete(v1::Channel& channel) const;

  // It may list no channels.
  v1::CreateStreamRequest stream;
  // The same channels.
  std::map<std::string, v1::Channel> channels_by_name;
  LabelRules rules;
  // At most one of these is in use.
  PrometheusOptions prometheus;
  FileOptions file;
  MqttOptions mqtt;

  // Only `lockstep send` sets the rest.
  bool follow = true;
  // Whether a stream with other settings is an error.
  bool must_fit = false;
  std::string groups_path;
  SendingOptions sending;
  std::optional<uint64_t> batch_rows;
};

std::vector<Flag> RuleFlags(LabelRules& rules);
// Those, and the ones of Prometheus and MQTT. They are keys of the config file too.
std::vector<Flag> SourceFlags(Declaration& declaration);

}  // namespace lockstep
