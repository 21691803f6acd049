// `lockstep scan`: runs a file through a Monitor, with no server.
#include <algorithm>
#include <filesystem>
#include <format>
#include <map>
#include <memory>
#include <utility>
#include <variant>

#include "client/cli/command.h"
#include "client/cli/flags.h"
#include "client/cli/input/preview_scan.h"
#include "client/cli/input/source.h"
#include "client/cli/render/alarm_list.h"
#include "client/cli/render/explain.h"
#include "client/cli/render/report.h"
#include "client/cli/render/terminal.h"
#include "service/base/invalid.h"
#include "service/base/wording.h"
#include "service/monitor/monitor.h"
#include "service/options/settings.h"

namespace lockstep::cli {
namespace {

// Few enough that a batch is still in the processor's cache when the Monitor gets it.
constexpr size_t kBatchValues = 32 << 10;

struct ScanOptions {
  SourceOptions source;
  std::string report_path;
  bool json = false;
  bool csv = false;
  bool explain = false;
};

// Prints each alarm once, in its last state and in the order of ids, as early as that allows.
class AlarmPrinter {
 public:
  AlarmPrinter(const v1::StreamConfig& config, const ScanOptions& options)
      : config_(config),
        list_(config.settings(), options.json, options.csv),
        explain_(options.explain) {}

  bool for_people() const { return list_.for_people(); }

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
    if (!for_people() || !explain_) return list_.Print(alarm);
    PrintLines(Explain(alarm, config_));
    PrintLine("");
  }

  const v1::StreamConfig& config_;
  AlarmList list_;
  bool explain_;
  std::map<uint64_t, v1::Alarm> waiting_;
};

void Summarise(const v1::StreamStatus& status, bool for_people) {
  if (for_people) {
    PrintLine(std::format("{} in {} of {}.", Counted(status.alarms(), "alarm"),
                          Counted(status.rows(), "row"), Counted(status.channels(), "channel")));
  }
  if (status.state() == v1::STATE_WARMING_UP) {
    Tell("the file ended during warm-up, so no alarm was possible; see --warmup");
  }
  if (status.unusable_values() > 0) {
    Tell(std::format("treated {} as missing", Counted(status.unusable_values(), "unusable value")));
  }
}

// Leaves out as many rows as `to_skip` says, and counts it down.
Rows SkipRows(Rows rows, size_t channels, uint64_t& to_skip) {
  const size_t count = std::min<uint64_t>(to_skip, rows.times.size());
  to_skip -= count;
  std::visit([&](auto& values) { values = values.subspan(count * channels); }, rows.values);
  rows.times = rows.times.subspan(count);
  return rows;
}

absl::Status Scan(const ScanOptions& options) {
  if (absl::Status status = AlarmList::CheckFormat(options.json, options.csv); !status.ok())
    return status;
  std::error_code absent;
  if (std::filesystem::equivalent(options.source.path, options.report_path, absent))
    return Invalid("--report would replace the file that is scanned");
  PreviewScan preview(options.source.settings);
  SourceOptions source_options = options.source;
  // Groups are matched with the final channels, and a report must see the monitor at every row.
  if (source_options.groups_path.empty() && options.report_path.empty())
    source_options.table.preview = &preview;
  absl::StatusOr<Source> source = Source::Open(source_options);
  if (!source.ok()) return source.status();
  PreviewScan::Result done = preview.Finish();
  absl::StatusOr<Monitor> monitor =
      done.monitor ? *std::move(done.monitor) : Monitor::Create(source->config());
  if (!monitor.ok()) return monitor.status();

  std::unique_ptr<ReportWriter> report;
  if (!options.report_path.empty()) {
    report = std::make_unique<ReportWriter>(options.report_path, *monitor);
    if (absl::Status status = report->Check(); !status.ok()) return status;
  }

  AlarmPrinter printer(monitor->config(), options);
  for (v1::AlarmEvent& event : done.events) printer.Add(std::move(event));
  const size_t channels = source->config().channels_size();
  const size_t batch_rows = std::max<size_t>(1, kBatchValues / channels);
  absl::Status status = source->Read(batch_rows, [&](const Rows& file_rows) {
    const Rows rows = SkipRows(file_rows, channels, done.rows);
    std::vector<v1::AlarmEvent> events = monitor->Apply(rows);
    if (report) report->Add(rows, events);
    for (v1::AlarmEvent& event : events) printer.Add(std::move(event));
    return FlushResults();
  });
  if (!status.ok()) return status;
  printer.Finish();
  Summarise(monitor->Status(), printer.for_people());
  return report ? report->Finish(std::filesystem::path(source->name()).filename()) : status;
}

}  // namespace

Command ScanCommand() {
  const auto options = std::make_shared<ScanOptions>();
  Command command{
      "scan",
      "Find the alarms in a file, with no server.",
      {JsonFlag(options->json),
       CsvFlag(options->csv),
       {"--report", "FILE", "Also write the charts and the alarms as one HTML file.",
        StoreIn(options->report_path)},
       {"--interval", "DURATION",
        "Gathers the file into one row per interval, which holds each channel's last value.",
        StoreLengthIn(options->source.table.interval)},
       SwitchFlag("--explain", "Explain each alarm as `lockstep explain` does.", options->explain)},
      [options] { return Scan(*options); }};
  command.Add(SourceFlags(options->source));
  return command;
}

}  // namespace lockstep::cli
