// `lockstep scan`: runs a file through a Monitor, with no server.
#include <algorithm>
#include <filesystem>
#include <format>
#include <functional>
#include <map>
#include <memory>
#include <ranges>
#include <utility>
#include <variant>

#include "client/cli/command.h"
#include "client/cli/comparison.h"
#include "client/cli/flags.h"
#include "client/cli/input/preview_scan.h"
#include "client/cli/input/source.h"
#include "client/cli/render/alarm_list.h"
#include "client/cli/render/explain.h"
#include "client/cli/render/judged.h"
#include "client/cli/render/report.h"
#include "client/cli/render/scores.h"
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
  std::string scores_path;
  std::string events_path;
  bool compare = false;
  bool shares = false;
  bool by_rarity = false;
  bool json = false;
  bool csv = false;
  bool explain = false;

  // They then take the place of the alarms.
  bool prints_scores() const { return scores_path == "-"; }
};

// Prints each alarm once, in its last state, as early as the order allows.
class AlarmPrinter {
 public:
  AlarmPrinter(const v1::StreamConfig& config, const ScanOptions& options)
      : config_(config), options_(options), list_(config.settings(), options.json, options.csv) {}

  bool for_people() const { return list_.for_people() && !options_.prints_scores(); }

  void Add(v1::AlarmEvent event) {
    if (options_.prints_scores()) return;
    const uint64_t id = event.alarm().id();
    waiting_[id] = std::move(*event.mutable_alarm());
    while (!options_.by_rarity && !waiting_.empty() && waiting_.begin()->second.has_closed_row())
      Print(waiting_.extract(waiting_.begin()).mapped());
  }

  void Finish() {
    std::vector<v1::Alarm> rest(std::from_range,
                                waiting_ | std::views::values | std::views::as_rvalue);
    if (options_.by_rarity) std::ranges::stable_sort(rest, std::greater(), &v1::Alarm::rarity);
    for (const v1::Alarm& alarm : rest) Print(alarm);
  }

 private:
  void Print(const v1::Alarm& alarm) const {
    if (!for_people() || !options_.explain) return list_.Print(alarm);
    PrintLines(Explain(alarm, config_));
    PrintLine("");
  }

  const v1::StreamConfig& config_;
  const ScanOptions& options_;
  AlarmList list_;
  std::map<uint64_t, v1::Alarm> waiting_;
};

void Summarise(const Monitor& monitor, bool for_people) {
  const v1::StreamStatus status = monitor.Status();
  if (for_people) {
    PrintLine(std::format("{} in {} of {}.", Counted(status.alarms(), "alarm"),
                          Counted(status.rows(), "row"), Counted(status.channels(), "channel")));
  }
  TellHowLittleWasJudged(monitor);
  if (status.unusable_values() > 0) {
    Tell(std::format("treated {} as missing", Counted(status.unusable_values(), "unusable value")));
  }
}

// Neither need exist yet.
bool IsSameFile(const std::string& one, const std::string& other) {
  if (one.empty() || other.empty() || one == "-" || other == "-") return false;
  std::error_code absent;
  return std::filesystem::equivalent(one, other, absent) ||
         std::filesystem::absolute(one, absent).lexically_normal() ==
             std::filesystem::absolute(other, absent).lexically_normal();
}

absl::Status CheckOutputs(const ScanOptions& options) {
  for (const auto& [flag, path] :
       {std::pair{"--report", options.report_path}, {"--scores", options.scores_path}}) {
    const auto is_it = [&path](const std::string& file) { return IsSameFile(path, file); };
    if (is_it(options.source.path) || std::ranges::any_of(options.source.more_paths, is_it) ||
        is_it(options.source.names_path) || is_it(options.source.times_path))
      return Invalid("{} would replace the file that is scanned", flag);
    if (IsSameFile(path, options.source.groups_path))
      return Invalid("{} would replace the file of groups", flag);
    if (IsSameFile(path, options.source.verdicts_path))
      return Invalid("{} would replace the file of verdicts", flag);
  }
  if (IsSameFile(options.scores_path, options.report_path))
    return Invalid("--scores and --report name the same file");
  if (options.shares && options.scores_path.empty()) return Invalid("--shares needs --scores");
  if (options.prints_scores() && (options.json || options.csv || options.explain))
    return Invalid("with --json, --csv or --explain, give --scores a file in place of -");
  return AlarmList::CheckFormat(options.json, options.csv);
}

absl::Status Compare(const ScanOptions& options) {
  if (options.json || options.explain || !options.scores_path.empty() ||
      !options.report_path.empty())
    return Invalid("--compare and --events print one table, as text or with --csv, and no more");
  return CompareSettings(options.source, options.events_path, options.csv);
}

absl::Status Scan(const ScanOptions& options) {
  if (absl::Status status = CheckOutputs(options); !status.ok()) return status;
  PreviewScan preview(options.source.settings, !options.scores_path.empty());
  SourceOptions source_options = options.source;
  // Groups are matched with the final channels. A report and shares need the monitor at every row.
  if (source_options.groups_path.empty() && source_options.verdicts_path.empty() &&
      options.report_path.empty() && !options.shares && source_options.more_paths.empty() &&
      source_options.names_path.empty() && source_options.times_path.empty())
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
  std::unique_ptr<ScoreWriter> scores;
  if (!options.scores_path.empty()) {
    scores = std::make_unique<ScoreWriter>(options.scores_path, *monitor, std::move(done.rarities),
                                           source->has_times(), options.shares);
    if (absl::Status status = scores->Flush(); !status.ok()) return status;
  }

  AlarmPrinter printer(monitor->config(), options);
  for (v1::AlarmEvent& event : done.events) printer.Add(std::move(event));
  const size_t channels = source->config().channels_size();
  const size_t batch_rows = options.shares ? 1 : std::max<size_t>(1, kBatchValues / channels);
  absl::Status status = source->Read(batch_rows, [&](const Rows& file_rows) {
    // The preview has had the first ones.
    const Rows rows = Slice(file_rows, channels, done.rows);
    done.rows -= std::min<uint64_t>(done.rows, CountRows(file_rows, channels));
    std::vector<v1::AlarmEvent> events = report ? report->Apply(rows) : monitor->Apply(rows);
    for (v1::AlarmEvent& event : events) printer.Add(std::move(event));
    absl::Status written = scores ? scores->Add(file_rows) : absl::OkStatus();
    written.Update(FlushResults());
    return written;
  });
  if (!status.ok()) return status;
  printer.Finish();
  Summarise(*monitor, printer.for_people());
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
       SortFlag(options->by_rarity),
       {"--scores", "OUT",
        "Write every row's rarity as CSV; - prints that in place of the alarms. A rarity of r "
        "means once in 10^r rows.",
        StoreIn(options->scores_path)},
       SwitchFlag("--shares",
                  "Add to the scores a column per channel, with its share of the rarity.",
                  options->shares),
       {"--report", "FILE", "Also write the charts and the alarms as one HTML file.",
        StoreIn(options->report_path)},
       {"--verdicts", "FILE", "Follows the verdicts that `lockstep verdicts --json` printed.",
        StoreIn(options->source.verdicts_path)},
       {"--interval", "DURATION",
        "Gathers the file into one row per interval, which holds each channel's last value.",
        StoreLengthIn(options->source.table.interval)},
       SwitchFlag("--compare",
                  "In place of the alarms, print how many each false-alarm setting gives.",
                  options->compare),
       {"--events", "FILE",
        "Compares them on known events too: CSV with the columns start and end, as times or rows.",
        StoreIn(options->events_path)},
       {"--channel-names", "FILE", "Names for the columns of a .npy file, one on each line.",
        StoreIn(options->source.names_path)},
       {"--times", "FILE", "Times for the rows of a .npy file, as a .npy of datetime64[ns] in UTC.",
        StoreIn(options->source.times_path)},
       SwitchFlag("--explain", "Explain each alarm as `lockstep explain` does.", options->explain)},
      [options] {
        return options->compare || !options->events_path.empty() ? Compare(*options)
                                                                 : Scan(*options);
      }};
  command.Add(SourceFlags(options->source));
  command.Add({ListFlag("MORE", "", "More files, which continue the first and each other.",
                        options->source.more_paths)});
  return command;
}

}  // namespace lockstep::cli
