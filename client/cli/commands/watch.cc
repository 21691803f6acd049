// `lockstep watch`: prints events as they happen.
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "client/cli/command.h"
#include "client/cli/render/describe.h"
#include "client/cli/render/terminal.h"
#include "client/cli/server_command.h"
#include "service/base/invalid.h"
#include "service/monitor/phrases.h"

namespace lockstep::cli {
namespace {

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
        alarm.pattern() == shown.pattern && CountChannels(alarm) < 2 * shown.channels) {
      return;
    }
    shown = {alarm.pattern(), CountChannels(alarm)};
    if (alarm.has_closed_row()) seen.open_alarms.erase(alarm.id());
    PrintLines(seen.describer.Event(stream, event));
  }

 private:
  struct Shown {
    v1::Pattern pattern = v1::PATTERN_UNSPECIFIED;
    uint32_t channels = 0;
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

}  // namespace lockstep::cli
