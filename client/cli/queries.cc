// `lockstep status`, `alarms` and `watch`: what the server knows about its streams.
#include <algorithm>
#include <map>
#include <memory>
#include <optional>
#include <utility>

#include "client/cli/command.h"
#include "client/cli/describe.h"
#include "client/cli/flags.h"
#include "client/cli/terminal.h"
#include "client/cpp/client.h"
#include "service/ingest/message.h"

namespace lockstep {
namespace {

struct Query {
  std::string stream;
  std::string server;
  std::optional<uint64_t> after_revision;
  bool json = false;
};

// The stream's settings give only the zone of its times, so UTC will do if it has just been
// deleted.
Describer DescriberFor(const Client& client, const std::string& stream) {
  return Describer(client.GetStream(stream).value_or(v1::Stream()).config().settings());
}

void PrintStreamTable(const std::vector<v1::StreamStatus>& streams) {
  if (streams.empty()) return PrintLine("There are no streams. `lockstep send` creates one.");
  size_t width = 6;
  for (const v1::StreamStatus& status : streams) {
    width = std::max(width, Printable(status.name()).size());
  }
  const auto print_row = [width](const std::string& name, const auto&... cells) {
    PrintLine(fmt::format("{:<{}}  ", Printable(name), width) +
              fmt::format("{:<17} {:>12} {:>9} {:>7} {:>5}", cells...));
  };
  print_row("STREAM", "STATE", "ROWS", "CHANNELS", "ALARMS", "OPEN");
  for (const v1::StreamStatus& status : streams) {
    print_row(status.name(), StateText(status), status.rows(), status.channels(), status.alarms(),
              status.open_alarm_ids_size());
  }
}

absl::Status ShowAllStreams(const Client& client, const Query& query) {
  const absl::StatusOr<std::vector<v1::StreamStatus>> streams = client.ListStreams();
  if (!streams.ok()) return streams.status();
  if (query.json) {
    std::ranges::for_each(*streams, PrintJson);
  } else {
    PrintStreamTable(*streams);
  }
  return absl::OkStatus();
}

absl::Status ShowStatus(const Client& client, const Query& query) {
  if (query.stream.empty()) return ShowAllStreams(client, query);
  const absl::StatusOr<v1::StreamStatus> status = client.GetStatus(query.stream);
  if (!status.ok()) return status.status();
  if (query.json) {
    PrintJson(*status);
  } else {
    PrintLines(DescriberFor(client, query.stream).Status(*status));
  }
  return absl::OkStatus();
}

absl::Status ShowAlarms(const Client& client, const Query& query) {
  const absl::StatusOr<v1::ListAlarmsResponse> list = client.ListAlarms(query.stream);
  if (!list.ok()) return list.status();
  const Describer describer = DescriberFor(client, query.stream);
  for (const v1::Alarm& alarm : list->alarms()) PrintAlarm(alarm, describer, query.json);
  if (!query.json) PrintLine(Counted(list->alarms_size(), "alarm") + " in " + query.stream + ".");
  if (list->dropped_alarms() > 0) {
    Tell("the server no longer keeps " + Counted(list->dropped_alarms(), "older alarm"));
  }
  return absl::OkStatus();
}

// Prints events for people, who want an update only if it changes the picture.
class EventPrinter {
 public:
  explicit EventPrinter(const Client& client) : client_(client) {}

  void Print(const std::string& stream, const v1::AlarmEvent& event) {
    // Revision 1 may be that of a new stream under an old name.
    if (event.revision() == 1) streams_.erase(stream);
    if (!streams_.contains(stream)) streams_.emplace(stream, Seen{DescriberFor(client_, stream)});
    Seen& seen = streams_.at(stream);

    const v1::Alarm& alarm = event.alarm();
    Shown& shown = seen.open_alarms[alarm.id()];
    if (event.kind() == v1::AlarmEvent::KIND_UPDATED && alarm.pattern() == shown.pattern &&
        alarm.channels_size() < 2 * shown.channels) {
      return;
    }
    shown = {alarm.pattern(), alarm.channels_size()};
    if (alarm.has_closed_row()) seen.open_alarms.erase(alarm.id());
    PrintLines(seen.describer.Event(stream, event));
  }

 private:
  struct Shown {
    v1::Pattern pattern = v1::PATTERN_UNSPECIFIED;
    int channels = 0;
  };
  struct Seen {
    Describer describer;
    std::map<uint64_t, Shown> open_alarms;
  };

  const Client& client_;
  std::map<std::string, Seen> streams_;
};

absl::Status WatchAlarms(const Client& client, const Query& query) {
  if (query.after_revision && query.stream.empty()) {
    return Invalid("--after-revision needs the name of a stream");
  }
  Watch watch = client.StartWatch(query.stream, query.after_revision);
  Tell("waiting for alarms; Ctrl-C stops");
  EventPrinter printer(client);
  while (true) {
    const absl::StatusOr<v1::WatchAlarmsResponse> response = watch.Next();
    if (!response.ok()) return response.status();
    if (query.json) {
      PrintJson(*response);
    } else {
      printer.Print(response->stream(), response->event());
    }
    if (absl::Status status = FlushResults(); !status.ok()) return status;
  }
}

Command QueryCommand(std::string name, std::string summary, Flag::Use stream_use,
                     absl::Status (*run)(const Client&, const Query&),
                     const std::shared_ptr<Query>& query = std::make_shared<Query>()) {
  const bool required = stream_use == Flag::Use::kRequired;
  return {std::move(name),
          std::move(summary),
          {{"NAME", "", required ? "The stream." : "The stream. Default: all of them.",
            StoreIn(query->stream), stream_use},
           ServerFlag(query->server),
           JsonFlag(query->json)},
          [query, run] { return run(Client(query->server), *query); }};
}

}  // namespace

Command StatusCommand() {
  return QueryCommand("status", "Show how streams are doing.", Flag::Use::kOptional, ShowStatus);
}

Command AlarmsCommand() {
  return QueryCommand("alarms", "List a stream's alarms.", Flag::Use::kRequired, ShowAlarms);
}

Command WatchCommand() {
  const auto query = std::make_shared<Query>();
  Command command = QueryCommand("watch", "Print alarms as they open, change and close.",
                                 Flag::Use::kOptional, WatchAlarms, query);
  command.Add({{"--after-revision", "NUMBER",
                "Start with the stream's events after this one; 0 replays them all.",
                StoreCountIn(query->after_revision)}});
  return command;
}

}  // namespace lockstep
