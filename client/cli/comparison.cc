#include "client/cli/comparison.h"

#include <algorithm>
#include <format>
#include <future>
#include <utility>
#include <vector>

#include "client/cli/input/known_events.h"
#include "client/cli/render/judged.h"
#include "client/cli/render/terminal.h"

#include "service/base/errors.h"

#include "service/monitor/monitor.h"
#include "service/options/settings.h"

namespace lockstep::cli {
namespace {

// Enough that starting a thread for each trial costs little.
constexpr size_t kTrialBatchValues = 1 << 20;

// Each has a Monitor of its own, since what one learns depends on the alarms that it raises.
struct Trial {
  // As it is written after --false-alarm-every.
  std::string every;
  Monitor monitor;
  std::vector<uint64_t> opened_rows;

  void Apply(const Rows& rows) {
    for (const v1::AlarmEvent& event : monitor.Apply(rows)) {
      if (event.kind() == v1::AlarmEvent::KIND_OPENED)
        opened_rows.push_back(event.alarm().opened_row());
    }
  }
};

// The first has the setting as it was given, or the default.
absl::StatusOr<std::vector<Trial>> MakeTrials(v1::StreamConfig config, bool has_times) {
  std::vector<std::string> settings = {"1000", "10000", "100000", "1000000"};
  if (has_times) settings = {"1d", "7d", "30d", "1y", "10y"};
  settings.insert(settings.begin(),
                  config.settings().has_false_alarm_every() ? "as given" : "default");
  const std::vector<Flag> flags = SettingsFlags(*config.mutable_settings());
  const Flag& flag = *FindFlag(flags, "false_alarm_every").value();
  std::vector<Trial> trials;
  for (const std::string& every : settings) {
    if (absl::Status status = trials.empty() ? absl::OkStatus() : flag.set(every); !status.ok())
      return status;
    absl::StatusOr<Monitor> monitor = Monitor::Create(config);
    if (!monitor.ok()) return monitor.status();
    trials.push_back({every, *std::move(monitor)});
  }
  return trials;
}

// The events caught, the median rows until each was, and the alarms outside all of them.
std::vector<std::string> CatchCells(const std::vector<uint64_t>& opened,
                                    const std::vector<KnownEvent>& events) {
  std::vector<uint64_t> delays;
  std::vector<bool> explained(opened.size());
  for (const KnownEvent& event : events) {
    const auto first = std::ranges::lower_bound(opened, event.first_row) - opened.begin();
    const auto end = std::ranges::upper_bound(opened, event.last_row) - opened.begin();
    if (first < end) delays.push_back(opened[first] - event.first_row);
    std::fill(explained.begin() + first, explained.begin() + end, true);
  }
  std::ranges::sort(delays);
  return {std::format("{} of {}", delays.size(), events.size()),
          delays.empty() ? "" : std::to_string(delays[delays.size() / 2]),
          std::to_string(std::ranges::count(explained, false))};
}

void PrintCells(const std::vector<std::string>& cells, bool csv) {
  std::string line;
  for (const std::string& cell : cells) line += csv ? cell + "," : std::format("{:<18}", cell);
  line.resize(csv ? line.size() - 1 : line.find_last_not_of(' ') + 1);
  PrintLine(line);
}

// Returns the rows' times.
absl::StatusOr<std::vector<int64_t>> RunTrials(Source& source, std::vector<Trial>& trials) {
  std::vector<int64_t> times;
  const size_t batch_rows =
      std::max<size_t>(1, kTrialBatchValues / source.config().channels_size());
  absl::Status status = source.Read(batch_rows, [&](const Rows& rows) {
    times.append_range(rows.times);
    std::vector<std::future<void>> running;
    running.reserve(trials.size());
    for (Trial& trial : trials)
      running.push_back(std::async(std::launch::async, [&] { trial.Apply(rows); }));
    for (std::future<void>& one : running) one.get();
    return absl::OkStatus();
  });
  if (!status.ok()) return status;
  return times;
}

}  // namespace

absl::Status CompareSettings(const SourceOptions& options, const std::string& events_path,
                             bool csv) {
  absl::StatusOr<Source> source = Source::Open(options);
  if (!source.ok()) return source.status();
  absl::StatusOr<std::vector<Trial>> trials = MakeTrials(source->config(), source->has_times());
  if (!trials.ok()) return trials.status();
  const absl::StatusOr<std::vector<int64_t>> times = RunTrials(*source, *trials);
  if (!times.ok()) return times.status();

  std::vector<std::string> headings = {"false-alarm-every", "in rows", "alarms"};
  absl::StatusOr<std::vector<KnownEvent>> events = std::vector<KnownEvent>();
  if (!events_path.empty()) {
    TableOptions reading = options.table;
    reading.timezone = options.settings.timezone();
    events = ReadKnownEvents(events_path, reading, *times);
    if (!events.ok()) return ErrorAt(events_path, events.status());
    headings.insert(headings.end(), {"caught", "rows until caught", "other alarms"});
  }
  PrintCells(headings, csv);

  for (const Trial& trial : *trials) {
    std::vector<std::string> cells = {
        trial.every, std::format("{:.0f}", trial.monitor.Status().false_alarm_every_rows()),
        std::to_string(trial.opened_rows.size())};
    if (!events_path.empty()) cells.append_range(CatchCells(trial.opened_rows, *events));
    PrintCells(cells, csv);
  }
  TellHowLittleWasJudged(trials->front().monitor);
  return absl::OkStatus();
}

}  // namespace lockstep::cli
