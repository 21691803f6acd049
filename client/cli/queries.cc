// The commands that show what the server knows about its streams.
#include <algorithm>
#include <format>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <utility>

#include "client/cli/alarm_list.h"
#include "client/cli/command.h"
#include "client/cli/describe.h"
#include "client/cli/explain.h"
#include "client/cli/server_command.h"
#include "client/cli/spreadsheet.h"
#include "client/cli/terminal.h"
#include "service/base/message.h"

namespace lockstep {
namespace {

void PrintStreamTable(const std::vector<v1::StreamStatus>& streams) {
  if (streams.empty()) return PrintLine("There are no streams. `lockstep send` creates one.");
  size_t width = 6;
  for (const v1::StreamStatus& status : streams) {
    width = std::max(width, Printable(status.name()).size());
  }
  const auto print_row = [width](const std::string& name, const auto&... cells) {
    PrintLine(std::format("{:<{}}  ", Printable(name), width) +
              std::format("{:<17} {:>12} {:>9} {:>7} {:>5}", cells...));
  };
  print_row("STREAM", "STATE", "ROWS", "CHANNELS", "ALARMS", "OPEN");
  for (const v1::StreamStatus& status : streams) {
    print_row(status.name(), StateText(status), status.rows(), status.channels(), status.alarms(),
              status.open_alarm_ids_size());
  }
}

absl::Status ShowAllStreams(const Client& client, const Target& query) {
  const absl::StatusOr<std::vector<v1::StreamStatus>> streams = client.ListStreams();
  if (!streams.ok()) return streams.status();
  if (query.json) {
    std::ranges::for_each(*streams, PrintJson);
  } else {
    PrintStreamTable(*streams);
  }
  return absl::OkStatus();
}

absl::Status ShowStatus(const Client& client, const Target& query) {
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

struct AlarmsQuery : Target {
  bool csv = false;
};

absl::Status ShowAlarms(const Client& client, const AlarmsQuery& query) {
  if (absl::Status status = AlarmList::CheckFormat(query.json, query.csv); !status.ok())
    return status;
  const absl::StatusOr<v1::ListAlarmsResponse> list = client.ListAlarms(query.stream);
  if (!list.ok()) return list.status();
  const AlarmList printer(SettingsOf(client, query.stream), query.json, query.csv);
  for (const v1::Alarm& alarm : list->alarms()) printer.Print(alarm);
  if (printer.for_people())
    PrintLine(Counted(list->alarms_size(), "alarm") + " in " + query.stream + ".");
  if (list->dropped_alarms() > 0) {
    Tell("the server no longer keeps " + Counted(list->dropped_alarms(), "older alarm"));
  }
  return absl::OkStatus();
}

struct AlarmQuery : Target {
  std::optional<uint64_t> id;
};

absl::Status ExplainAlarm(const Client& client, const AlarmQuery& query) {
  const absl::StatusOr<v1::Alarm> alarm = client.GetAlarm(query.stream, query.id.value_or(0));
  const absl::StatusOr<v1::Stream> stream = client.GetStream(query.stream);
  if (!stream.ok()) return stream.status();
  return Report(alarm, query,
                [&](const v1::Alarm& found) { return Explain(found, stream->config()); });
}

absl::Status ShowEvidence(const Client& client, const AlarmQuery& query) {
  return Report(client.GetAlarmRows(query.stream, query.id.value_or(0)), query, CsvLines);
}

std::vector<std::string> DecisionLines(const v1::Decisions& decisions) {
  constexpr size_t kLeastShown = 10;
  std::vector<v1::Decision> channels(decisions.channels().begin(), decisions.channels().end());
  std::ranges::stable_sort(channels, std::greater(), &v1::Decision::weight);
  const size_t signals = std::ranges::count_if(channels, &v1::Decision::signal);
  std::vector<std::string> lines = {
      std::format("A signal in {} of {} over the last {}.", signals,
                  Counted(channels.size(), "channel"), Counted(decisions.window_rows(), "row")),
      "WEIGHT    SCORE  SIGNAL  CHANNEL"};
  channels.resize(std::min(channels.size(), std::max(signals, kLeastShown)));
  for (const v1::Decision& channel : channels) {
    lines.push_back(std::format("{:6.2f} {:8.1f}  {:<6}  {}", channel.weight(), channel.score(),
                                channel.signal() ? "yes" : "no", channel.name()));
  }
  return lines;
}

absl::Status ShowDecisions(const Client& client, const Target& query) {
  return Report(client.GetDecisions(query.stream), query, DecisionLines);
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

    if (!event.has_alarm()) return PrintLines(seen.describer.Event(stream, event));
    const v1::Alarm& alarm = event.alarm();
    Shown& shown = seen.open_alarms[alarm.id()];
    if (event.kind() == v1::AlarmEvent::KIND_UPDATED && event.paging() != v1::PAGING_PAGE &&
        alarm.pattern() == shown.pattern && alarm.channels_size() < 2 * shown.channels) {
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

struct WatchQuery : Target {
  std::optional<uint64_t> after_revision;
  bool only_pages = false;
};

absl::Status WatchAlarms(const Client& client, const WatchQuery& query) {
  if (query.after_revision && query.stream.empty()) {
    return Invalid("--after-revision needs the name of a stream");
  }
  Watch watch = client.StartWatch(query.stream, query.after_revision);
  Tell("waiting for alarms; Ctrl-C stops");
  EventPrinter printer(client);
  while (true) {
    const absl::StatusOr<v1::WatchAlarmsResponse> response = watch.Next();
    if (!response.ok()) return response.status();
    const v1::Paging paging = response->event().paging();
    if (query.only_pages && paging != v1::PAGING_PAGE && paging != v1::PAGING_RESOLVE) continue;
    if (query.json) {
      PrintJson(*response);
    } else {
      printer.Print(response->stream(), response->event());
    }
    if (absl::Status status = FlushResults(); !status.ok()) return status;
  }
}

}  // namespace

Command StatusCommand() {
  return ServerCommand("status", "Show how streams are doing.", std::make_shared<Target>(),
                       ShowStatus, Flag::Use::kOptional);
}

Command AlarmsCommand() {
  const auto query = std::make_shared<AlarmsQuery>();
  Command command = ServerCommand("alarms", "List a stream's alarms.", query, ShowAlarms);
  command.Add({CsvFlag(query->csv)});
  return command;
}

Command WatchCommand() {
  const auto query = std::make_shared<WatchQuery>();
  Command command = ServerCommand("watch", "Print alarms and other events as they happen.", query,
                                  WatchAlarms, Flag::Use::kOptional);
  command.Add({{"--after-revision", "NUMBER",
                "Start with the stream's events after this one; 0 replays them all.",
                StoreCountIn(query->after_revision)},
               SwitchFlag("--pages", "Print only what should page someone, and its end.",
                          query->only_pages)});
  return command;
}

Command ExplainCommand() {
  const auto query = std::make_shared<AlarmQuery>();
  Command command = ServerCommand(
      "explain", "Say what moved in an alarm, by how much and since when.", query, ExplainAlarm);
  command.Add({IdFlag("The alarm.", query->id)});
  return command;
}

Command EvidenceCommand() {
  const auto query = std::make_shared<AlarmQuery>();
  Command command =
      ServerCommand("evidence", "Print the rows around an alarm, as CSV.", query, ShowEvidence);
  command.Add({IdFlag("The alarm.", query->id)});
  return command;
}

Command DecisionsCommand() {
  return ServerCommand("decisions", "Show which channels carry a signal now.",
                       std::make_shared<Target>(), ShowDecisions);
}

}  // namespace lockstep
