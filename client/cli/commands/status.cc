// `lockstep status`: shows how streams are doing.
#include <algorithm>
#include <format>
#include <memory>
#include <string>
#include <vector>

#include "client/cli/command.h"
#include "client/cli/render/describe.h"
#include "client/cli/render/terminal.h"
#include "client/cli/server_command.h"
#include "service/base/quoting.h"

namespace lockstep::cli {
namespace {

void PrintStreamTable(const std::vector<v1::StreamStatus>& streams) {
  if (streams.empty()) return PrintLine("There are no streams. `lockstep send` creates one.");
  size_t width = 6;
  for (const v1::StreamStatus& status : streams) {
    width = std::max(width, Printable(status.name()).size());
  }
  const auto print_row = [width](const std::string& name, const auto&... cells) {
    PrintLine(std::format("{:<{}}  ", Printable(name), width) +
              std::format("{:<17} {:>12} {:>9} {:>7} {:>5} {:>7}", cells...));
  };
  print_row("STREAM", "STATE", "ROWS", "CHANNELS", "ALARMS", "OPEN", "RARITY");
  for (const v1::StreamStatus& status : streams) {
    print_row(status.name(), StateText(status), status.rows(), status.channels(), status.alarms(),
              status.open_alarm_ids_size(), std::format("{:.1f}", status.rarity()));
  }
}

// Those of that name, or all. Returns whether there are any.
absl::StatusOr<bool> ShowSources(const Client& client, const std::string& name) {
  absl::StatusOr<std::vector<v1::SourceStatus>> sources = client.ListSources();
  if (!sources.ok()) return sources.status();
  std::erase_if(*sources, [&](const auto& one) { return !name.empty() && one.name() != name; });
  for (const v1::SourceStatus& source : *sources)
    PrintLine(std::format("source {}: {}", source.name(), SourceText(source)));
  return !sources->empty();
}

absl::Status ShowAllStreams(const Client& client, const Target& query) {
  const absl::StatusOr<std::vector<v1::StreamStatus>> streams = client.ListStreams();
  if (!streams.ok()) return streams.status();
  if (query.json) {
    std::ranges::for_each(*streams, PrintJson);
    return absl::OkStatus();
  }
  PrintStreamTable(*streams);
  return ShowSources(client, "").status();
}

absl::Status ShowStatus(const Client& client, const Target& query) {
  if (query.stream.empty()) return ShowAllStreams(client, query);
  const absl::StatusOr<v1::StreamStatus> status = client.GetStatus(query.stream);
  // It may be a fleet, or a stream that its source has not made yet.
  if (absl::IsNotFound(status.status()) && !query.json &&
      ShowSources(client, query.stream).value_or(false))
    return absl::OkStatus();
  if (!status.ok()) return status.status();
  if (query.json) {
    PrintJson(*status);
  } else {
    PrintLines(DescriberFor(client, query.stream).Status(*status));
  }
  return absl::OkStatus();
}

}  // namespace

Command StatusCommand() {
  return ServerCommand("status", "Show how streams are doing.", std::make_shared<Target>(),
                       ShowStatus, Flag::Use::kOptional);
}

}  // namespace lockstep::cli
