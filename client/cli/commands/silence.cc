// `lockstep silence`: holds back a stream's pages for a time.
#include <memory>
#include <string>
#include <vector>

#include "client/cli/command.h"
#include "client/cli/flags.h"
#include "client/cli/server_command.h"
#include "service/options/settings.h"

namespace lockstep::cli {
namespace {

struct SilenceOptions : Target {
  google::protobuf::Duration length;
  std::vector<std::string> channels;
  std::vector<std::string> groups;
  std::string note;
};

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

}  // namespace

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

}  // namespace lockstep::cli
