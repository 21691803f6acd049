#include "service/config_file.h"

#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <format>
#include <functional>
#include <map>
#include <set>
#include <utility>

#include "service/base/errors.h"
#include "service/base/file.h"
#include "service/base/invalid.h"
#include "service/base/names.h"
#include "service/base/quoting.h"
#include "service/ingest/feed.h"
#include "service/monitor/config.h"
#include "service/notify/notification.h"
#include "service/options/settings.h"
#include "service/sources/source.h"
#include "service/tables/table_flags.h"
#include "service/tables/verdict_file.h"

namespace lockstep {
namespace {

// A value in the file, and the keys that lead to it.
struct Place {
  YAML::Node node;
  std::string path;
  int line = 0;

  absl::Status Blame(const absl::Status& status) const {
    return status.ok() ? status
                       : Invalid("line {}: {}: {}", line + 1, path.empty() ? "the file" : path,
                                 std::string(status.message()));
  }
};

using Read = std::function<absl::Status(const Place&)>;

absl::Status ReadText(const Place& place,
                      const std::function<absl::Status(const std::string&)>& set) {
  if (!place.node.IsScalar()) return place.Blame(Invalid("expected one value"));
  return place.Blame(IsUtf8(place.node.Scalar()) ? set(place.node.Scalar())
                                                 : Invalid("it is not UTF-8"));
}

absl::Status ReadList(const Place& place, const Read& read) {
  if (!place.node.IsSequence() && !place.node.IsNull())
    return place.Blame(Invalid("expected a list"));
  size_t index = 0;
  for (const YAML::Node& item : place.node) {
    if (absl::Status status =
            read({item, std::format("{}[{}]", place.path, index++), item.Mark().line});
        !status.ok())
      return status;
  }
  return absl::OkStatus();
}

absl::Status ReadEntries(
    const Place& place, const std::function<absl::Status(const std::string&, const Place&)>& read) {
  if (!place.node.IsMap() && !place.node.IsNull())
    return place.Blame(Invalid("expected keys with values"));
  std::set<std::string> seen;
  for (const auto& entry : place.node) {
    const std::string& key = entry.first.Scalar();
    const Place value{entry.second, place.path.empty() ? key : place.path + "." + key,
                      entry.first.Mark().line};
    absl::Status status =
        seen.insert(key).second ? read(key, value) : value.Blame(Invalid("it is given twice"));
    if (!status.ok()) return status;
  }
  return absl::OkStatus();
}

// Each key is one of the `parts`, or else a flag.
absl::Status ReadKeys(const Place& place, std::vector<Flag> flags,
                      const std::map<std::string, Read>& parts) {
  for (const auto& [key, read] : parts) flags.push_back({"--" + key});
  return ReadEntries(place, [&](const std::string& key, const Place& value) {
    if (parts.contains(key)) return parts.at(key)(value);
    const absl::StatusOr<const Flag*> flag = FindFlag(flags, key);
    if (!flag.ok()) return value.Blame(flag.status());
    const Read read = [&](const Place& one) { return ReadText(one, (*flag)->set); };
    return (*flag)->use == Flag::Use::kRepeated && value.node.IsSequence() ? ReadList(value, read)
                                                                           : read(value);
  });
}

absl::Status ReadChannel(const Place& place, v1::Channel& channel) {
  if (place.node.IsScalar()) return ReadText(place, StoreIn(*channel.mutable_name()));
  return ReadKeys(place, SettingsFlags(channel), {});
}

absl::Status CheckDeclaration(const Declaration& declared) {
  v1::StreamConfig config = declared.stream.config();
  absl::Status status = CheckStreamName(declared.name());
  status.Update(config.channels().empty() ? CheckSettings(config.settings())
                                          : CompleteConfig(config).status());
  status.Update(CheckSource(declared));
  if (declared.file.path == "-") status.Update(Invalid("the server reads no standard input"));
  return status.ok() ? CheckFeedSettings(declared.stream.feed(), config) : status;
}

absl::Status ReadStream(const Place& place, std::vector<Declaration>& streams) {
  Declaration declared;
  v1::CreateStreamRequest& stream = declared.stream;
  v1::StreamConfig& config = *stream.mutable_config();
  std::vector<Flag> flags = SettingsFlags(*config.mutable_settings());
  flags.append_range(SettingsFlags(*stream.mutable_feed()));
  flags.append_range(SourceFlags(declared));
  flags.append_range(TableFlags(declared.file.table));
  flags.push_back({"--name", "NAME", "", StoreIn(*stream.mutable_stream())});
  flags.push_back({"--file", "FILE", "", StoreIn(declared.file.path)});
  flags.push_back({"--verdicts", "FILE", "",
                   [&](const std::string& path) { return ReadVerdicts(path, config); }});
  const Read read_channels = [&](const Place& list) {
    return ReadList(list,
                    [&](const Place& item) { return ReadChannel(item, *config.add_channels()); });
  };
  if (absl::Status status = ReadKeys(place, flags, {{"channels", read_channels}}); !status.ok())
    return status;
  for (const v1::Channel& channel : config.channels())
    declared.channels_by_name[channel.name()] = channel;
  if (!declared.mqtt.url.empty() && !stream.feed().has_interval())
    stream.mutable_feed()->mutable_interval()->set_seconds(kDefaultMqttInterval.count());

  const absl::Status status =
      std::ranges::contains(streams, declared.name(), &Declaration::name)
          ? Invalid("another stream has the name {}", Quoted(declared.name()))
          : CheckDeclaration(declared);
  streams.push_back(std::move(declared));
  return place.Blame(status);
}

absl::Status ReadTarget(const Place& place, std::vector<v1::NotifyTarget>& targets) {
  v1::NotifyTarget target;
  const Read read_labels = [&](const Place& labels) {
    return ReadEntries(labels, [&](const std::string& key, const Place& value) {
      absl::Status status = value.Blame(CheckLabelName(key));
      return status.ok() ? ReadText(value, StoreIn((*target.mutable_labels())[key])) : status;
    });
  };
  if (absl::Status status = ReadKeys(place, SettingsFlags(target), {{"labels", read_labels}});
      !status.ok())
    return status;

  if (target.name().empty()) target.set_name(KindOf(target));
  absl::Status status = OpenTarget(target).status();
  if (std::ranges::count(targets, target.name(), &v1::NotifyTarget::name) > 0) {
    status.Update(Invalid("another target has the name {}; give each a `name`", target.name()));
  }
  targets.push_back(std::move(target));
  return place.Blame(status);
}

absl::StatusOr<ServerOptions> ReadOptions(const YAML::Node& root) {
  ServerOptions options;
  absl::Status status =
      ReadKeys({root}, ServerFlags(options),
               {{"streams",
                 [&](const Place& list) {
                   return ReadList(
                       list, [&](const Place& item) { return ReadStream(item, options.streams); });
                 }},
                {"notify", [&](const Place& list) {
                   return ReadList(
                       list, [&](const Place& item) { return ReadTarget(item, options.targets); });
                 }}});
  if (!status.ok()) return status;
  return options;
}

}  // namespace

std::vector<Flag> ServerFlags(ServerOptions& options) {
  std::vector<Flag> flags = SettingsFlags(options.settings, "Options");
  std::ranges::move(SettingsFlags(options.security, "Security (on by default, but for loopback)"),
                    std::back_inserter(flags));
  std::ranges::move(SettingsFlags(options.cluster, "Cluster"), std::back_inserter(flags));
  std::ranges::move(SettingsFlags(options.limits, "Limits"), std::back_inserter(flags));
  return flags;
}

absl::StatusOr<ServerOptions> ReadConfigFile(const std::string& path) {
  const absl::StatusOr<std::string> text = ReadWholeFile(path);
  if (!text.ok()) return text.status();
  try {
    const std::vector<YAML::Node> documents = YAML::LoadAll(*text);
    if (documents.size() > 1)
      return Invalid("{}: line {}: expected one YAML document", path, documents[1].Mark().line + 1);
    absl::StatusOr<ServerOptions> options =
        ReadOptions(documents.empty() ? YAML::Node() : documents[0]);
    if (!options.ok()) return ErrorAt(path, options.status());
    return options;
  } catch (const YAML::Exception& error) {
    return Invalid("{}: line {}: this is not YAML: {}", path, error.mark.line + 1, error.msg);
  }
}

}  // namespace lockstep
