// The commands that change a stream: `update`, `maintenance` and `delete`.
#include <absl/strings/ascii.h>
#include <absl/time/clock.h>

#include <algorithm>
#include <format>
#include <memory>
#include <optional>
#include <set>
#include <utility>

#include "client/cli/server_command.h"
#include "client/cli/source.h"
#include "service/base/message.h"
#include "service/base/time.h"
#include "service/ingest/time_rules.h"
#include "service/options/settings.h"
#include "service/tables/dates.h"
#include "service/tables/groups.h"
#include "service/tables/time_reader.h"

namespace lockstep {
namespace {

constexpr char kSettingsPath[] = "config.settings.";
constexpr char kFeedPath[] = "feed.";

struct UpdateOptions : Target {
  v1::Settings settings;
  v1::FeedSettings feed;
  std::vector<std::string> resets;
  std::vector<std::string> added;
  std::vector<std::string> retired;
  std::string groups_path;
};

absl::Status AddSettings(const UpdateOptions& options, v1::UpdateStreamRequest& request) {
  auto& mask = *request.mutable_update_mask();
  for (const std::string& field : GivenFields(options.settings))
    mask.add_paths(kSettingsPath + field);
  for (const std::string& field : GivenFields(options.feed)) mask.add_paths(kFeedPath + field);
  for (const std::string& name : options.resets) {
    std::string field = name;
    std::ranges::replace(field, '-', '_');
    const bool of_feed = v1::FeedSettings::descriptor()->FindFieldByName(field) != nullptr;
    if (!of_feed && v1::Settings::descriptor()->FindFieldByName(field) == nullptr) {
      return Invalid("--reset takes a setting such as stale-after, not {}", Excerpt(name));
    }
    mask.add_paths((of_feed ? kFeedPath : kSettingsPath) + field);
  }
  if (mask.paths().empty()) return absl::OkStatus();
  *request.mutable_config()->mutable_settings() = options.settings;
  *request.mutable_feed() = options.feed;
  return absl::OkStatus();
}

absl::Status AddChannels(const UpdateOptions& options, v1::StreamConfig config,
                         v1::UpdateStreamRequest& request) {
  request.mutable_retire_channels()->Assign(options.retired.begin(), options.retired.end());
  std::set<std::string> names;
  for (const v1::Channel& channel : config.channels()) names.insert(channel.name());
  for (const std::string& name : options.added) {
    if (!names.insert(name).second)
      return Invalid("the stream already has channel {}", Excerpt(name));
    config.add_channels()->set_name(name);
    request.add_put_channels()->set_name(name);
  }
  if (options.groups_path.empty()) return absl::OkStatus();
  const absl::StatusOr<Groups> groups = ReadGroups(options.groups_path, config, "");
  if (!groups.ok()) return ErrorAt(options.groups_path, groups.status());
  const std::set<std::string> retired(options.retired.begin(), options.retired.end());
  for (const auto& [position, channel] : groups->channels) {
    if (!retired.contains(channel.name())) *request.add_put_channels() = channel;
  }
  if (!groups->unknown_channels.empty()) {
    Tell(std::format("{}: not channels of {}: {}", options.groups_path, options.stream,
                     QuoteSome(groups->unknown_channels)));
  }
  return absl::OkStatus();
}

absl::Status Update(const Client& client, const UpdateOptions& options) {
  const absl::StatusOr<v1::Stream> before = client.GetStream(options.stream);
  if (!before.ok()) return before.status();
  v1::UpdateStreamRequest request;
  request.set_stream(options.stream);
  absl::Status status = AddSettings(options, request);
  status.Update(AddChannels(options, before->config(), request));
  if (!status.ok()) return status;
  return Report(client.UpdateStream(request), options, [&](const v1::Stream& after) {
    const bool same = after.SerializeAsString() == before->SerializeAsString();
    return std::format("{} {}. It has {}.", same ? "Nothing changed in" : "Updated", after.name(),
                       Counted(after.config().channels_size(), "channel"));
  });
}

struct MaintenanceOptions : Target {
  std::string from;
  std::string until;
  std::vector<std::string> channels;
  std::vector<std::string> groups;
  std::optional<uint64_t> remove;
};

int64_t ThisSecond() { return absl::ToUnixSeconds(absl::Now()) * kNanosPerSecond; }

// "now", a time in the stream's zone, or a duration after `base`.
absl::StatusOr<int64_t> ParseMoment(const std::string& text, int64_t base,
                                    const std::string& zone) {
  if (absl::AsciiStrToLower(text) == "now") return ThisSecond();
  if (google::protobuf::Duration length; ParseDuration(text, length).ok()) {
    return absl::ToUnixNanos(absl::FromUnixNanos(base) + absl::Nanoseconds(ToNanos(length)));
  }
  const std::optional<WrittenTime> written = ParseWrittenTime(text);
  if (!written || !written->order) {
    return Invalid(
        "expected now, a time such as \"2025-03-01 09:00\" or a duration such as 2h, not {}",
        Excerpt(text));
  }
  return TimeReader({.timezone = zone}).Read(text);
}

absl::Status SetRows(const MaintenanceOptions& options, uint64_t next_row,
                     v1::Maintenance& period) {
  const absl::StatusOr<uint64_t> start =
      options.from == "now" ? next_row : ParseCount(options.from);
  if (!start.ok()) return ErrorAt("--from, in rows", start.status());
  period.set_start_row(*start);
  if (options.until.empty()) return absl::OkStatus();
  const absl::StatusOr<uint64_t> end = ParseCount(options.until);
  if (!end.ok()) return ErrorAt("--until, in rows", end.status());
  period.set_end_row(*end);
  return absl::OkStatus();
}

absl::Status SetTimes(const MaintenanceOptions& options, const std::string& zone,
                      v1::Maintenance& period) {
  const auto start = ParseMoment(options.from, ThisSecond(), zone);
  if (!start.ok()) return ErrorAt("--from", start.status());
  *period.mutable_start_time() = ToTimestamp(*start);
  if (options.until.empty()) return absl::OkStatus();
  const auto end = ParseMoment(options.until, *start, zone);
  if (!end.ok()) return ErrorAt("--until", end.status());
  *period.mutable_end_time() = ToTimestamp(*end);
  return absl::OkStatus();
}

absl::StatusOr<v1::Maintenance> NewPeriod(const Client& client, const MaintenanceOptions& options,
                                          const std::string& zone) {
  const absl::StatusOr<v1::StreamStatus> stream = client.GetStatus(options.stream);
  if (!stream.ok()) return stream.status();
  v1::Maintenance period;
  period.mutable_channels()->Assign(options.channels.begin(), options.channels.end());
  period.mutable_groups()->Assign(options.groups.begin(), options.groups.end());
  const bool in_rows = ParseCount(options.from).ok() || ParseCount(options.until).ok() ||
                       (stream->rows() > 0 && !stream->has_last_time());
  absl::Status status =
      in_rows ? SetRows(options, stream->rows(), period) : SetTimes(options, zone, period);
  if (!status.ok()) return status;
  return period;
}

absl::Status Maintain(const Client& client, const MaintenanceOptions& options) {
  if (options.from.empty() &&
      !(options.until.empty() && options.channels.empty() && options.groups.empty())) {
    return Invalid("a new period needs --from, such as --from now");
  }
  absl::StatusOr<v1::Stream> stream = client.GetStream(options.stream);
  if (!stream.ok()) return stream.status();
  v1::UpdateStreamRequest request;
  request.set_stream(options.stream);
  if (options.remove) {
    auto& periods = *request.mutable_config()->mutable_maintenance();
    periods = stream->config().maintenance();
    if (*options.remove == 0 || std::cmp_greater(*options.remove, periods.size())) {
      return Invalid("the stream has no maintenance period {}", *options.remove);
    }
    periods.DeleteSubrange(static_cast<int>(*options.remove) - 1, 1);
    request.mutable_update_mask()->add_paths("config.maintenance");
  }
  if (!options.from.empty()) {
    const auto period = NewPeriod(client, options, stream->config().settings().timezone());
    if (!period.ok()) return period.status();
    *request.add_add_maintenance() = *period;
  }
  if (options.remove || !options.from.empty()) stream = client.UpdateStream(request);
  if (!stream.ok()) return stream.status();

  const Describer describer(stream->config().settings());
  uint64_t count = 0;
  for (const v1::Maintenance& period : stream->config().maintenance()) {
    options.json ? PrintJson(period)
                 : PrintLine(std::format("Period {}: {}", ++count, describer.Maintenance(period)));
  }
  if (!options.json)
    PrintLine(Counted(count, "maintenance period") + " in " + options.stream + ".");
  return absl::OkStatus();
}

absl::Status Delete(const Client& client, const Target& target) {
  if (absl::Status status = client.DeleteStream(target.stream); !status.ok()) return status;
  target.json ? PrintJson(v1::DeleteStreamResponse()) : PrintLine("Deleted " + target.stream + ".");
  return absl::OkStatus();
}

}  // namespace

Command UpdateCommand() {
  const auto options = std::make_shared<UpdateOptions>();
  Command command = ServerCommand(
      "update", "Change a stream's settings or channels, keeping what it has learned.", options,
      Update);
  command.Add(
      {ListFlag("--add-channel", "NAME", "A new channel. May be repeated.", options->added),
       ListFlag("--retire-channel", "NAME", "A channel to forget. May be repeated.",
                options->retired),
       ListFlag("--reset", "SETTING", "A setting to put back to its default. May be repeated.",
                options->resets)});
  command.Add(SettingsFlags(options->settings));
  command.Add({GroupsFlag(options->groups_path)});
  command.Add(SettingsFlags(options->feed));
  return command;
}

Command MaintenanceCommand() {
  const auto options = std::make_shared<MaintenanceOptions>();
  Command command = ServerCommand(
      "maintenance", "List, add or remove periods that are neither learned nor alarmed on.",
      options, Maintain);
  command.Add(
      {{"--from", "now|TIME|ROW", "Adds a period that starts here.", StoreIn(options->from)},
       {"--until", "TIME|ROW|DURATION",
        "Where it ends, or its length. Default: when it is removed.", StoreIn(options->until)},
       ListFlag("--channel", "NAME", "Only this channel. May be repeated.", options->channels),
       ListFlag("--group", "NAME", "Only this group. May be repeated.", options->groups),
       {"--remove", "NUMBER", "Removes the period of this number in the list.",
        StoreCountIn(options->remove)}});
  return command;
}

Command DeleteCommand() {
  return ServerCommand("delete", "Forget a stream and its alarms.", std::make_shared<Target>(),
                       Delete);
}

}  // namespace lockstep
