// Asks Prometheus for the past, and then for each step as it comes due.
#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>
#include <utility>

#include "service/base/errors.h"
#include "service/base/invalid.h"
#include "service/base/quoting.h"
#include "service/base/wording.h"
#include "service/ingest/gatherer.h"
#include "service/sources/prometheus_table.h"
#include "service/sources/source.h"
#include "service/sources/table_feed.h"

namespace lockstep {
namespace {

// A scrape is dated when it starts, and by default may take this long.
constexpr Duration kScrapeTime = 10s;
// VictoriaMetrics hides its last 30 s.
constexpr Duration kLongestHidden = 1min;
constexpr Duration kLongestAwaited = 24h;
constexpr int64_t kMostSteps = 10'000'000;
// All of their values are in memory at once.
constexpr int64_t kMostStepsAtOnce = 4000;

// One stream's series among those of an answer.
struct Share {
  // Without the rows in which it has no value.
  GatheredRows Of(const Rows& rows, size_t width) const {
    const auto values = std::get<std::span<const double>>(rows.values);
    GatheredRows own;
    for (size_t row = 0; row < rows.times.size(); ++row) {
      const auto value = [&](size_t column) { return values[row * width + column]; };
      if (columns.size() < width &&
          std::ranges::all_of(columns, [&](size_t column) { return std::isnan(value(column)); }))
        continue;
      own.values.append_range(columns | std::views::transform(value));
      own.times.push_back(rows.times[row]);
    }
    return own;
  }

  std::vector<size_t> columns;
  std::vector<v1::Channel> channels;
  std::unique_ptr<TableFeed> feed;
};

absl::Status StoreAnswer(const Declaration& declaration, SourceHost& host, PrometheusRows& answer) {
  const size_t width = answer.series.size();
  std::map<std::string, Share> shares;
  for (size_t column = 0; column < width; ++column) {
    Share& share = shares[answer.series[column].stream];
    share.columns.push_back(column);
    share.channels.push_back(std::move(answer.series[column].channel));
  }
  size_t batch_rows = std::max<size_t>(kDefaultBatchValues / width, 1);
  for (auto& [stream, share] : shares) {
    auto feed = TableFeed::Open(declaration, host, stream, share.channels, {.has_times = true});
    if (feed.ok()) {
      share.feed = *std::move(feed);
      batch_rows = std::min(batch_rows, share.feed->sender().BatchRows(declaration.batch_rows));
    } else if (!declaration.is_fleet() || absl::IsUnavailable(feed.status()) ||
               !host.TakesWrites()) {
      return feed.status();
    } else {
      host.LeftOut(std::string(ErrorAt("stream " + Quoted(stream), feed.status()).message()));
    }
  }
  std::erase_if(shares, [](const auto& entry) { return !entry.second.feed; });
  absl::Status status;
  while (const std::optional<Rows> rows = answer.table->Next(batch_rows).value_or(std::nullopt)) {
    for (auto& [stream, share] : shares) {
      if (status.ok()) status = share.feed->sender().Send(share.Of(*rows, width).View());
    }
  }
  for (auto& [stream, share] : shares) {
    if (status.ok()) status = share.feed->sender().CatchUp();
  }
  return status;
}

class Poller {
 public:
  Poller(const Declaration& declaration, SourceHost& host, HttpClient& http,
         std::optional<Time> last_time)
      : declaration_(declaration),
        host_(host),
        http_(http),
        step_(declaration.prometheus.step),
        lag_(std::min(step_, kScrapeTime)),
        next_(
            StepBefore(std::max(Now() - declaration.prometheus.since, last_time.value_or(Time()))) +
            step_),
        has_rows_(last_time.has_value()) {}

  absl::Status Run() {
    for (bool first = true; host_.IsOn(); first = false) {
      const Time due = StepBefore(Now() - lag_);
      if (first && !declaration_.follow && next_ > due)
        host_.Note(
            "no step is due: rows can only follow the stream's last, and --since must span a "
            "--step");
      if (absl::Status status = CatchUp(due); !status.ok()) return status;
      // At first it is likelier a mistake than an outage.
      if (!declaration_.follow || (!answered_.ok() && !has_rows_)) return answered_;
      // A step that is only late is no news.
      if (!absl::IsNotFound(answered_) || Now() - next_ >= std::max(step_, kLongestHidden))
        host_.Report(answered_);
      // What has been empty for so long is given up.
      if (absl::IsNotFound(answered_)) next_ = std::max(next_, StepBefore(Now() - kLongestAwaited));
      const Duration until_next = due + step_ + lag_ - Now();
      host_.Pause(next_ <= due ? std::min(lag_, until_next) : until_next);
    }
    return absl::OkStatus();
  }

 private:
  Time StepBefore(Time time) const { return time - time.time_since_epoch() % step_; }

  // Fails only if rows cannot be stored.
  absl::Status CatchUp(Time due) {
    answered_ = absl::OkStatus();
    const Time start = next_;
    for (Time first = start; first <= due && answered_.ok() && host_.IsOn();) {
      const Time last = first + std::min((due - first) / step_, kMostStepsAtOnce) * step_;
      absl::StatusOr<PrometheusRows> rows = QueryPrometheus(
          http_, {declaration_.prometheus.queries, first, last, step_}, declaration_);
      answered_ = rows.status();
      first = last + step_;
      if (!rows.ok()) continue;
      for (const std::string& note : rows->table->TakeNotes()) host_.LeftOut(note);
      // Steps after the last with data are asked for again, since some servers show them late.
      const std::optional<Time> newest = rows->last;
      if (!newest) continue;
      if (absl::Status status = StoreAnswer(declaration_, host_, *rows); !status.ok())
        return status;
      next_ = *newest + step_;
      has_rows_ = true;
    }
    if (answered_.ok() && start <= due && next_ == start)
      answered_ = absl::NotFoundError("no series matches --query in that time");
    return absl::OkStatus();
  }

  const Declaration& declaration_;
  SourceHost& host_;
  HttpClient& http_;
  const Duration step_;
  const Duration lag_;
  Time next_;
  bool has_rows_;
  absl::Status answered_;  // by Prometheus, the last time
};

}  // namespace

absl::Status CheckPrometheus(const PrometheusOptions& options) {
  if (const absl::Status status = HttpClient::Open(options.http).status(); !status.ok())
    return ErrorAt("--prometheus", status);
  if (options.since / options.step <= kMostSteps) return absl::OkStatus();
  return Invalid("--since may span at most {}", Counted(kMostSteps, "step"));
}

absl::Status PollPrometheus(const Declaration& declaration, SourceHost& host) {
  absl::StatusOr<HttpClient> http = HttpClient::Open(declaration.prometheus.http);
  if (!http.ok()) return http.status();
  const std::stop_callback interrupt(host.stop_token(), [&] { http->Interrupt(); });
  // A fleet begins at `since`, and each of its streams skips what it has.
  std::optional<Time> last_time;
  if (!declaration.is_fleet()) {
    const absl::StatusOr<v1::StreamStatus> stream = host.GetStatus(declaration.name());
    if (!stream.ok() && !absl::IsNotFound(stream.status())) return stream.status();
    if (stream.ok() && stream->has_last_time()) last_time = ToTime(stream->last_time());
  }
  return Poller(declaration, host, *http, last_time).Run();
}

}  // namespace lockstep
