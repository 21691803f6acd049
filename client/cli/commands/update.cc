// `lockstep update`: changes a stream's settings or channels.
#include <algorithm>
#include <format>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "client/cli/command.h"
#include "client/cli/input/moment.h"
#include "client/cli/input/source.h"
#include "client/cli/render/terminal.h"
#include "client/cli/server_command.h"
#include "service/base/errors.h"
#include "service/base/invalid.h"
#include "service/base/quoting.h"
#include "service/base/wording.h"
#include "service/options/settings.h"
#include "service/tables/groups.h"

namespace lockstep::cli {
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
  std::string clock;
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
  if (!options.clock.empty()) {
    const auto time =
        ParseMoment(options.clock, ThisSecond(), before->config().settings().timezone());
    if (!time.ok()) return ErrorAt("--set-clock-back", time.status());
    *request.mutable_set_clock_back() = ToTimestamp(*time);
  }
  return Report(client.UpdateStream(request), options, [&](const v1::Stream& after) {
    const bool same =
        options.clock.empty() && after.SerializeAsString() == before->SerializeAsString();
    return std::format("{} {}. It has {}.", same ? "Nothing changed in" : "Updated", after.name(),
                       Counted(after.config().channels_size(), "channel"));
  });
}

}  // namespace

Command UpdateCommand() {
  const auto options = std::make_shared<UpdateOptions>();
  Command command = ServerCommand(
      "update", "Change a stream's settings or channels, keeping what it has learned.", options,
      Update);
  command.Add({ListFlag("--add-channel", "NAME", "A new channel. May be repeated.", options->added),
               ListFlag("--retire-channel", "NAME", "A channel to forget. May be repeated.",
                        options->retired),
               ListFlag("--reset", "SETTING",
                        "A setting to put back to its default. May be repeated.", options->resets),
               {"--set-clock-back", "now|TIME",
                "After rows from a fast clock: take the next row that is later than this.",
                StoreIn(options->clock)}});
  command.Add(SettingsFlags(options->settings));
  command.Add({GroupsFlag(options->groups_path)});
  command.Add(SettingsFlags(options->feed));
  return command;
}

}  // namespace lockstep::cli
