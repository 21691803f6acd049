// What the commands that call the server have in common.
#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "client/cli/command.h"
#include "client/cli/connection.h"
#include "client/cli/flags.h"
#include "client/cli/render/describe.h"
#include "client/cli/render/terminal.h"
#include "client/cpp/client.h"

namespace lockstep::cli {

// A command's options derive from this.
struct Target {
  std::string stream;
  ConnectionOptions connection;
  bool json = false;
};

template <typename Options>
Command ConnectedCommand(std::string name, std::string summary,
                         const std::shared_ptr<Options>& options,
                         absl::Status (*run)(const Client&, const Options&),
                         std::vector<Flag> flags) {
  Command command{std::move(name), std::move(summary), std::move(flags), [options, run] {
                    const absl::StatusOr<Client> client = Connect(options->connection);
                    return client.ok() ? run(*client, *options) : client.status();
                  }};
  command.Add(ConnectionFlags(options->connection));
  return command;
}

// One about a stream, with the flags NAME and --json.
template <typename Options>
Command ServerCommand(std::string name, std::string summary,
                      const std::shared_ptr<Options>& options,
                      absl::Status (*run)(const Client&, const Options&),
                      Flag::Use stream_use = Flag::Use::kRequired) {
  const bool required = stream_use == Flag::Use::kRequired;
  return ConnectedCommand(
      std::move(name), std::move(summary), options, run,
      {{"NAME", "", required ? "The stream." : "The stream. Default: all of them.",
        StoreIn(options->stream), stream_use},
       JsonFlag(options->json)});
}

// Prints the server's answer as JSON, or as the line or lines that `to_text` makes of it.
template <typename Message, typename ToText>
absl::Status Report(const absl::StatusOr<Message>& answer, const Target& target, ToText to_text) {
  if (!answer.ok()) return answer.status();
  target.json ? PrintJson(*answer) : PrintLines({to_text(*answer)});
  return absl::OkStatus();
}

// The stream's settings give only the zone of its times, so UTC will do if it has just been
// deleted.
inline v1::Settings SettingsOf(const Client& client, const std::string& stream) {
  return client.GetStream(stream).value_or(v1::Stream()).config().settings();
}

inline Describer DescriberFor(const Client& client, const std::string& stream) {
  return Describer(SettingsOf(client, stream));
}

}  // namespace lockstep::cli
