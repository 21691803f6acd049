// The commands that act on alarms: `ack`, `accept`, `silence`, `silences` and `unsilence`.
#include <algorithm>
#include <format>
#include <memory>
#include <optional>

#include "client/cli/server_command.h"
#include "service/base/message.h"
#include "service/options/settings.h"

namespace lockstep {
namespace {

struct Action : Target {
  std::optional<uint64_t> id;
  std::string note;
  bool all = false;
};

struct SilenceOptions : Target {
  google::protobuf::Duration length;
  std::vector<std::string> channels;
  std::vector<std::string> groups;
  std::string note;
};

Flag NoteFlag(std::string& note) {
  return {"--note", "TEXT", "A word for your colleagues.", StoreIn(note)};
}

absl::Status Acknowledge(const Client& client, const Action& action) {
  return Report(
      client.Acknowledge(action.stream, action.id.value_or(0), action.note), action,
      [](const v1::Alarm& alarm) { return std::format("Acknowledged alarm {}.", alarm.id()); });
}

absl::Status Accept(const Client& client, const Action& action) {
  if (action.id.has_value() == action.all) return Invalid("give either an alarm's ID or --all");
  return Report(client.AcceptNormal(action.stream, action.id), action,
                [](const v1::StreamStatus& status) {
                  return std::format("Accepted as the new normal. The state of {} is {}.",
                                     status.name(), StateText(status));
                });
}

absl::Status Silence(const Client& client, const SilenceOptions& options) {
  v1::CreateSilenceRequest request;
  request.set_stream(options.stream);
  *request.mutable_duration() = options.length;
  request.mutable_channels()->Assign(options.channels.begin(), options.channels.end());
  request.mutable_groups()->Assign(options.groups.begin(), options.groups.end());
  request.set_note(options.note);
  return Report(client.CreateSilence(request), options, [&](const v1::Silence& silence) {
    return DescriberFor(client, options.stream).Silence(silence);
  });
}

absl::Status ListSilences(const Client& client, const Target& target) {
  const absl::StatusOr<v1::ListSilencesResponse> list = client.ListSilences(target.stream);
  if (!list.ok()) return list.status();
  const Describer describer = DescriberFor(client, target.stream);
  for (const v1::Silence& silence : list->silences()) {
    target.json ? PrintJson(silence) : PrintLine(describer.Silence(silence));
  }
  if (!target.json)
    PrintLine(Counted(list->silences_size(), "silence") + " in " + target.stream + ".");
  return absl::OkStatus();
}

absl::Status Unsilence(const Client& client, const Action& action) {
  return Report(
      client.DeleteSilence(action.stream, action.id.value_or(0)), action,
      [](const v1::Silence& silence) { return std::format("Ended silence {}.", silence.id()); });
}

}  // namespace

Command AckCommand() {
  const auto action = std::make_shared<Action>();
  Command command = ServerCommand("ack", "Acknowledge an alarm.", action, Acknowledge);
  command.Add({IdFlag("The alarm.", action->id), NoteFlag(action->note)});
  return command;
}

Command AcceptCommand() {
  const auto action = std::make_shared<Action>();
  Command command =
      ServerCommand("accept", "Accept the present as the new normal.", action, Accept);
  command.Add(
      {IdFlag("The alarm to close. Its channels are learned afresh.", action->id,
              Flag::Use::kOptional),
       SwitchFlag("--all", "Close every alarm, and learn every channel afresh.", action->all)});
  return command;
}

Command SilenceCommand() {
  const auto options = std::make_shared<SilenceOptions>();
  Command command =
      ServerCommand("silence", "Hold back a stream's pages for a time.", options, Silence);
  command.Add(
      {{"--for", "DURATION", "How long, such as 90m or 2d.",
        [&length = options->length](const std::string& text) {
          return ParseDuration(text, length);
        },
        Flag::Use::kRequired},
       ListFlag("--channel", "NAME", "Only this channel. May be repeated.", options->channels),
       ListFlag("--group", "NAME", "Only this group. May be repeated.", options->groups),
       NoteFlag(options->note)});
  return command;
}

Command SilencesCommand() {
  return ServerCommand("silences", "List the silences in force.", std::make_shared<Target>(),
                       ListSilences);
}

Command UnsilenceCommand() {
  const auto action = std::make_shared<Action>();
  Command command = ServerCommand("unsilence", "End a silence now.", action, Unsilence);
  command.Add({IdFlag("The silence.", action->id)});
  return command;
}

}  // namespace lockstep
