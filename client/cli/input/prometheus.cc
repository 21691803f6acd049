#include "client/cli/input/prometheus.h"

#include <algorithm>
#include <thread>
#include <utility>

#include "client/cli/render/terminal.h"
#include "service/base/errors.h"
#include "service/base/invalid.h"
#include "service/base/time.h"
#include "service/base/wording.h"
#include "service/options/settings.h"
#include "service/sources/prometheus_table.h"

namespace lockstep::cli {
namespace {

// A scrape is dated when it starts, and by default may take this long.
constexpr Duration kScrapeTime = 10s;
// VictoriaMetrics hides its last 30 s.
constexpr Duration kLongestHidden = 1min;
constexpr Duration kLongestAwaited = 24h;
constexpr int64_t kMostSteps = 10'000'000;

// Tells each trouble once, and its end.
void TellTrouble(const absl::Status& status, const RangeQuery& query, std::string& last_trouble) {
  // A step that is only late is no news.
  if (absl::IsNotFound(status) && Now() - query.first < std::max(query.step, kLongestHidden))
    return;
  const std::string trouble(status.message());
  if (std::exchange(last_trouble, trouble) != trouble)
    Tell("Prometheus: " + (status.ok() ? "rows are coming again" : trouble + "; trying again"));
}

}  // namespace

std::vector<Flag> PrometheusFlags(PrometheusOptions& options) {
  std::vector<Flag> flags = {
      {"--prometheus", "URL", "In place of FILE: a Prometheus, such as http://localhost:9090.",
       StoreIn(options.http.url)},
      ListFlag("--query", "PROMQL", "Each series that it gives is a channel. May be repeated.",
               options.queries),
      {"--since", "DURATION",
       "How far back to begin, unless the stream has later rows. Default: 2d.",
       StoreLengthIn(options.since)},
      {"--step", "DURATION", "The time between rows. Default: 1m.", StoreLengthIn(options.step)},
      {"--prometheus-token-file", "FILE", "Holds a bearer token.",
       StoreIn(options.http.token_file)},
      ListFlag("--prometheus-header", "'NAME: VALUE'",
               "A header to send, such as X-Scope-OrgID. May be repeated.", options.http.headers),
      {"--prometheus-ca", "FILE", "The certificates to trust. Default: the system's.",
       StoreIn(options.http.ca_file)}};
  for (Flag& flag : flags) flag.heading = "Reading Prometheus";
  return flags;
}

absl::Status PollPrometheus(const PrometheusOptions& options, std::optional<Time> last_time,
                            bool follow,
                            const std::function<absl::Status(std::unique_ptr<Table>)>& take) {
  absl::StatusOr<HttpClient> http = HttpClient::Open(options.http);
  if (!http.ok()) return ErrorAt("--prometheus", http.status());
  const Duration step = options.step;
  if (options.since / step > kMostSteps)
    return Invalid("--since may span at most {}", Counted(kMostSteps, "step"));
  const Duration lag = std::min(step, kScrapeTime);
  const auto step_before = [step](Time time) { return time - time.time_since_epoch() % step; };
  RangeQuery query{.expressions = options.queries, .step = step};
  query.first = step_before(std::max(Now() - options.since, last_time.value_or(Time()))) + step;
  std::string last_trouble;
  for (bool first = true;; first = false) {
    query.last = step_before(Now() - lag);
    const bool is_due = query.first <= query.last;
    absl::StatusOr<PrometheusRows> rows = QueryPrometheus(*http, query);
    absl::Status status = rows.status();
    // Steps after the last with data are asked for again, since some servers show them late.
    if (const std::optional<Time> last = rows.ok() ? rows->last : std::nullopt) {
      if (status = take(std::move(rows->table)); !status.ok()) return status;
      query.first = *last + step;
    } else if (status.ok() && is_due) {
      status = absl::NotFoundError("no series matches --query in that time");
    }
    if (first && !follow && status.ok() && !is_due) {
      Tell(
          "no step is due: rows can only follow the stream's last, and --since must span a --step");
    }
    // At first it is likelier a mistake than an outage.
    if (!status.ok() && first && !(follow && last_time)) return ErrorAt("Prometheus", status);
    if (!follow) return status;
    TellTrouble(status, query, last_trouble);
    // What has been empty for so long is given up.
    if (absl::IsNotFound(status))
      query.first = std::max(query.first, step_before(Now() - kLongestAwaited));
    const Duration until_next = query.last + step + lag - Now();
    std::this_thread::sleep_for(query.first <= query.last ? std::min(lag, until_next) : until_next);
  }
}

}  // namespace lockstep::cli
