#include "service/server/metrics.h"

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>

#include <algorithm>
#include <cmath>

#include "service/base/wording.h"

namespace lockstep {
namespace {

using prometheus::Labels;

// The samples of one scrape. Thread-safe.
class Scrape {
 public:
  template <typename Number>
  void Gauge(const std::string& name, const std::string& help, const Labels& labels, Number value) {
    prometheus::BuildGauge().Name(name).Help(help).Register(registry_).Add(labels).Increment(
        static_cast<double>(value));
  }

  void Counter(const std::string& name, const std::string& help, const Labels& labels,
               uint64_t value) {
    prometheus::BuildCounter().Name(name).Help(help).Register(registry_).Add(labels).Increment(
        static_cast<double>(value));
  }

  std::string Text() const { return prometheus::TextSerializer().Serialize(registry_.Collect()); }

 private:
  prometheus::Registry registry_;
};

std::string StateLabel(v1::State state) {
  std::string words = Words(v1::State_Name(state), "STATE_");
  std::ranges::replace(words, ' ', '_');
  return words;
}

void CountStream(Scrape& scrape, v1::State state, int count) {
  scrape.Gauge("lockstep_streams", "Streams in each state.", {{"state", StateLabel(state)}}, count);
}

void AddStream(Scrape& scrape, const Stream& stream, const v1::StreamStatus& status) {
  const Labels labels = {{"stream", status.name()}};
  scrape.Gauge("lockstep_stream_state", "1 for the state that the stream is in.",
               {{"stream", status.name()}, {"state", StateLabel(status.state())}}, 1);
  scrape.Gauge("lockstep_stream_channels", "Its channels.", labels, status.channels());
  scrape.Gauge("lockstep_stream_waiting_channels", "Its channels that give no scores yet.", labels,
               status.waiting_channels());
  scrape.Gauge("lockstep_stream_open_alarms", "Its alarms that are open.", labels,
               status.open_alarm_ids_size());
  scrape.Gauge("lockstep_stream_silences", "Its silences in force.", labels, status.silences());
  scrape.Gauge("lockstep_stream_rarity",
               "Of its last row: something so surprising comes once in 10^rarity rows.", labels,
               status.rarity());
  scrape.Gauge("lockstep_stream_alarm_level", "The rarity past which an alarm opens.", labels,
               std::log10(std::max(status.false_alarm_every_rows(), 1.)));
  double ratio = 0;
  for (const v1::DetectorStatus& detector : status.detectors())
    ratio = std::max(ratio, detector.score() / detector.threshold());
  scrape.Gauge("lockstep_stream_score_ratio",
               "The highest of its detectors' scores over their thresholds.", labels, ratio);
  if (status.feed().has_last_arrival_time()) {
    scrape.Gauge("lockstep_stream_last_arrival_timestamp_seconds",
                 "When a new row or tick last came.", labels,
                 status.feed().last_arrival_time().seconds());
  }
  scrape.Counter("lockstep_stream_rows_total", "Its rows.", labels, status.rows());
  scrape.Counter("lockstep_stream_alarms_total", "Its alarms.", labels, status.alarms());
  scrape.Counter("lockstep_stream_unusable_values_total",
                 "Infinite or absurd values, taken as missing.", labels, status.unusable_values());
  scrape.Counter("lockstep_stream_late_ticks_total", "Ticks that came too late for their row.",
                 labels, status.feed().late_ticks());
  scrape.Counter("lockstep_stream_late_rows_total",
                 "Rows that came after later ones, and were dropped.", labels,
                 status.feed().late_rows());
  scrape.Counter("lockstep_stream_refused_changes_total",
                 "Batches and commands that it refused as invalid.", labels,
                 stream.refused_changes());
}

void AddSource(Scrape& scrape, const v1::SourceStatus& source) {
  const Labels labels = {{"source", source.name()}, {"kind", source.kind()}};
  scrape.Gauge("lockstep_source_up", "0 while it fails and is tried again.", labels,
               source.state() != v1::SourceStatus::STATE_FAILING);
  scrape.Counter("lockstep_source_errors_total", "Its failures, and what it had to leave out.",
                 labels, source.errors());
  if (source.has_lag()) {
    scrape.Gauge("lockstep_source_lag_seconds", "The age of the newest value that it has stored.",
                 labels, Seconds(ToDuration(source.lag())).count());
  }
  if (source.has_last_error_time()) {
    scrape.Gauge(
        "lockstep_source_last_error_timestamp_seconds", "When its last error came.",
        {{"source", source.name()}, {"kind", source.kind()}, {"error", source.last_error()}},
        source.last_error_time().seconds());
  }
}

void AddServer(Scrape& scrape, Api& api) {
  Limiter& limiter = api.limiter();
  scrape.Gauge("lockstep_build_info", "1, with the version.", {{"version", LOCKSTEP_VERSION}}, 1);
  scrape.Gauge("lockstep_store_writable", "Whether the store takes writes.", {},
               api.store().CheckWritable().ok());
  scrape.Gauge("lockstep_ingests", "Open Ingest calls.", {}, limiter.ingests().used());
  scrape.Gauge("lockstep_watchers", "Open WatchAlarms calls.", {}, limiter.watchers().used());
  scrape.Gauge("lockstep_watcher_lag_events", "How far the slowest watcher is behind.", {},
               api.registry().LongestBacklog());
  scrape.Gauge("lockstep_memory_limit_bytes", "Past this, no stream is accepted.", {},
               limiter.limits().max_memory_mib() << 20);
  scrape.Gauge("process_resident_memory_bytes", "Memory in use.", {}, ResidentBytes());
}

void AddNotifier(Scrape& scrape, const Notifier& notifier) {
  const Labels labels = {{"target", notifier.name()}};
  const DeliveryCounts counts = notifier.counts();
  scrape.Counter("lockstep_notifications_delivered_total", "Notifications that the target took.",
                 labels, counts.delivered);
  scrape.Counter("lockstep_notification_failures_total",
                 "Attempts that failed and will be repeated.", labels, counts.failed_attempts);
  scrape.Counter("lockstep_notifications_lost_total",
                 "Those refused as malformed, and events dropped before their turn.", labels,
                 counts.lost);
  scrape.Gauge("lockstep_notification_lag_seconds",
               "The age of the notification that is being tried.", labels, counts.lag.count());
}

}  // namespace

std::string MetricsText(Api& api, const Grant& caller, const MetricSources& sources) {
  Scrape scrape;
  for (int state = v1::STATE_WARMING_UP; state <= v1::State_MAX; ++state)
    CountStream(scrape, static_cast<v1::State>(state), 0);
  api.registry().VisitAll(caller.streams(), [&](Stream& stream, size_t place) {
    const v1::StreamStatus status = stream.Status();
    CountStream(scrape, status.state(), 1);
    if (place < api.limiter().limits().max_metric_streams()) AddStream(scrape, stream, status);
  });
  for (const v1::SourceStatus& source : api.sources().List(caller.streams()))
    AddSource(scrape, source);
  if (caller.token().prefixes().empty()) {
    AddServer(scrape, api);
    for (const auto& notifier : sources.notifiers()) AddNotifier(scrape, *notifier);
    for (const auto& [name, help, value] : sources.cluster_metrics())
      name.ends_with("_total") ? scrape.Counter(name, help, {}, value)
                               : scrape.Gauge(name, help, {}, value);
  }
  return scrape.Text();
}

}  // namespace lockstep
