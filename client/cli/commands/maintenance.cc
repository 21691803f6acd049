// `lockstep maintenance`: lists, adds and removes periods of maintenance.
#include <algorithm>
#include <format>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "client/cli/command.h"
#include "client/cli/input/moment.h"
#include "client/cli/render/describe.h"
#include "client/cli/render/terminal.h"
#include "client/cli/server_command.h"
#include "service/base/errors.h"
#include "service/base/invalid.h"
#include "service/base/quoting.h"
#include "service/base/time.h"
#include "service/base/wording.h"
#include "service/options/settings.h"

namespace lockstep::cli {
namespace {

struct MaintenanceOptions : Target {
  std::string from;
  std::string until;
  std::vector<std::string> channels;
  std::vector<std::string> groups;
  std::optional<uint64_t> remove;
};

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

}  // namespace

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

}  // namespace lockstep::cli
