// `lockstep scan`: runs a file through a Monitor, with no server.
#include <algorithm>
#include <map>
#include <memory>
#include <utility>

#include "client/cli/command.h"
#include "client/cli/describe.h"
#include "client/cli/explain.h"
#include "client/cli/flags.h"
#include "client/cli/source.h"
#include "client/cli/terminal.h"
#include "service/ingest/message.h"
#include "service/monitor/monitor.h"

namespace lockstep {
namespace {

// Few enough that a batch is still in the processor's cache when the Monitor gets it.
constexpr size_t kBatchValues = 32 << 10;

struct ScanOptions {
  SourceOptions source;
  bool json = false;
  bool explain = false;
};

// Prints each alarm once, in its last state and in the order of ids, as early as that allows.
class AlarmPrinter {
 public:
  AlarmPrinter(const v1::StreamConfig& config, const ScanOptions& options)
      : config_(config), describer_(config.settings()), options_(options) {}

  void Add(v1::AlarmEvent event) {
    const uint64_t id = event.alarm().id();
    waiting_[id] = std::move(*event.mutable_alarm());
    while (!waiting_.empty() && waiting_.begin()->second.has_closed_row()) PrintFirst();
  }

  void Finish() {
    while (!waiting_.empty()) PrintFirst();
  }

 private:
  void PrintFirst() {
    const v1::Alarm alarm = std::move(waiting_.extract(waiting_.begin()).mapped());
    if (options_.json || !options_.explain) return PrintAlarm(alarm, describer_, options_.json);
    PrintLines(Explain(alarm, config_));
    PrintLine("");
  }

  const v1::StreamConfig& config_;
  Describer describer_;
  const ScanOptions& options_;
  std::map<uint64_t, v1::Alarm> waiting_;
};

void Summarise(const v1::StreamStatus& status, bool json) {
  if (!json) {
    PrintLine(fmt::format("{} in {} of {}.", Counted(status.alarms(), "alarm"),
                          Counted(status.rows(), "row"), Counted(status.channels(), "channel")));
  }
  if (status.state() == v1::STATE_WARMING_UP) {
    Tell("the file ended during warm-up, so no alarm was possible; see --warmup");
  }
  if (status.unusable_values() > 0) {
    Tell(fmt::format("treated {} as missing", Counted(status.unusable_values(), "unusable value")));
  }
}

absl::Status Scan(const ScanOptions& options) {
  absl::StatusOr<Source> source = Source::Open(options.source);
  if (!source.ok()) return source.status();
  absl::StatusOr<Monitor> monitor = Monitor::Create(source->config());
  if (!monitor.ok()) return monitor.status();

  AlarmPrinter printer(monitor->config(), options);
  const size_t batch_rows = std::max<size_t>(1, kBatchValues / source->config().channels_size());
  absl::Status status = source->Read(batch_rows, [&](const Rows& rows) {
    for (v1::AlarmEvent& event : monitor->Apply(rows)) printer.Add(std::move(event));
    return FlushResults();
  });
  if (!status.ok()) return status;
  printer.Finish();
  Summarise(monitor->Status(), options.json);
  return absl::OkStatus();
}

}  // namespace

Command ScanCommand() {
  const auto options = std::make_shared<ScanOptions>();
  Command command{
      "scan",
      "Find the alarms in a file, with no server.",
      {JsonFlag(options->json),
       SwitchFlag("--explain", "Explain each alarm as `lockstep explain` does.", options->explain)},
      [options] { return Scan(*options); }};
  command.Add(SourceFlags(options->source));
  return command;
}

}  // namespace lockstep
