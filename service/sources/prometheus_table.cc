#include "service/sources/prometheus_table.h"

#include <algorithm>
#include <boost/json/monotonic_resource.hpp>
#include <boost/json/parse.hpp>
#include <cmath>
#include <format>
#include <map>
#include <set>
#include <utility>

#include "service/base/errors.h"
#include "service/base/invalid.h"
#include "service/base/names.h"
#include "service/base/numbers.h"
#include "service/base/quoting.h"
#include "service/base/time.h"
#include "service/base/wording.h"
#include "service/sources/series.h"
#include "service/tables/pivot.h"

namespace lockstep {
namespace {

namespace json = boost::json;

// Prometheus refuses more than 11,000 steps at once, and holds every answer in memory.
constexpr int64_t kStepsPerRequest = 2000;

// Prometheus's answer to a query that it gave up on, as for too many samples.
constexpr int kGaveUp = 422;
constexpr int kGatewayTimeout = 504;

// The steps at which Prometheus had stopped scraping, as while it was down. Its look-back repeats
// the last samples there. The divisor is how often it had been scraping.
constexpr char kBlindSteps[] =
    "time() - max(timestamp(up)) > 1.5 * 300 / max(count_over_time(up[5m] offset 5m))";

// A sum over some of the series would pass for a shift.
absl::Status CheckWhole(const json::object& answer) {
  if (const json::value* partial = answer.if_contains("isPartial");
      partial != nullptr && *partial == true)
    return absl::UnavailableError("the answer is only partial");
  const json::value* warnings = answer.if_contains("warnings");
  if (warnings == nullptr || !warnings->is_array()) return absl::OkStatus();
  for (const json::value& warning : warnings->get_array()) {
    const std::string text = warning.as_string().c_str();
    // These are about the query, and not about the data that it reached.
    if (!text.starts_with("PromQL "))
      return absl::UnavailableError("the answer may be partial: " + Shortened(text, kMaxNameBytes));
  }
  return absl::OkStatus();
}

absl::Status Refusal(const HttpReply& reply) {
  json::error_code error;
  const json::value answer = json::parse(reply.body, error);
  const json::value* cause = answer.find_pointer("/error", error);
  const std::string message = cause != nullptr && cause->is_string()
                                  ? cause->get_string().c_str()
                                  : std::format("the answer is HTTP {}", reply.status);
  const json::value* kind = answer.find_pointer("/errorType", error);
  if (reply.status == kGatewayTimeout || (kind != nullptr && *kind == "timeout"))
    return absl::DeadlineExceededError(message);
  const bool may_pass = reply.status >= 500 || reply.status == 429;
  return may_pass ? absl::UnavailableError(message) : absl::InvalidArgumentError(message);
}

std::string SecondsText(Seconds length) { return std::format("{:.3f}", length.count()); }

class PrometheusTable final : public Table {
 public:
  PrometheusTable(const Declaration& declaration, std::set<Time> left_out)
      : declaration_(declaration), left_out_(std::move(left_out)) {}
  const std::vector<std::string>& channels() const override { return channels_; }
  bool has_times() const override { return true; }
  std::optional<double> FractionRead() const override { return pivot_.FractionGiven(); }
  std::vector<std::string> TakeNotes() override { return std::exchange(notes_, {}); }
  void Note(std::string note) { notes_.push_back(std::move(note)); }
  const std::set<Time>& times() const { return times_; }
  std::vector<PrometheusRows::Series> TakeSeries() { return std::move(series_); }

  absl::StatusOr<std::optional<Rows>> Next(size_t max_rows) override {
    if (pivot_.values() > 0) pivot_.Release();
    return pivot_.Next(max_rows, channels_.size());
  }

  absl::Status AddAnswer(const std::string& body, const RangeQuery& query, size_t expression) try {
    json::monotonic_resource memory;
    const json::value answer = json::parse(body, &memory);
    if (absl::Status status = CheckWhole(answer.as_object()); !status.ok()) return status;
    for (const json::value& series : answer.at_pointer("/data/result").as_array()) {
      if (absl::Status status = AddSeries(series, query, expression); !status.ok()) return status;
    }
    return absl::OkStatus();
  } catch (const std::exception&) {
    return Invalid("the answer is not that of a Prometheus range query");
  }

 private:
  struct Origin {
    uint32_t channel;
    size_t expression;
  };

  absl::Status AddSeries(const json::value& series, const RangeQuery& query, size_t expression) {
    Labels labels;
    for (const auto& [key, text] : series.at("metric").as_object())
      labels.emplace_back(key, text.as_string());
    // A function such as rate() drops the metric's name, which the query then replaces.
    std::string_view metric = LabelValue(labels, kMetricLabel);
    if (metric.empty() && (expression > 0 || labels.empty()))
      metric = query.expressions[expression];
    PrometheusRows::Series placed{StreamOf(declaration_, labels)};
    DescribeChannel(declaration_, SeriesName(metric, labels), metric, labels, placed.channel);
    const std::string name = placed.channel.name();
    if (!series.as_object().contains("values")) {
      if (notes_.empty())
        notes_.push_back(
            std::format("left out native histograms, such as {}; ask for their histogram_quantile",
                        Excerpt(name)));
      return absl::OkStatus();
    }
    const auto [origin, is_new] =
        origins_.try_emplace(name, Origin{static_cast<uint32_t>(channels_.size()), expression});
    if (is_new) {
      channels_.push_back(name);
      series_.push_back(std::move(placed));
    }
    if (origin->second.expression != expression)
      return Invalid("another query also gives the series {}", Excerpt(name));
    for (const json::value& point : series.at("values").as_array()) {
      const auto seconds = point.at(0).to_number<double>();
      if (seconds < 0 || seconds > 9e9) return Invalid("{} is not a time", NumberText(seconds));
      const double value = ParseNumber(point.at(1).as_string(), {}).value_or(NAN);
      const Time time(std::chrono::milliseconds(std::llround(seconds * 1000)));
      if (left_out_.contains(time)) continue;
      pivot_.Add(time, origin->second.channel, value);
      times_.insert(times_.end(), time);
    }
    return absl::OkStatus();
  }

  const Declaration& declaration_;
  const std::set<Time> left_out_;
  std::set<Time> times_;
  std::vector<std::string> notes_;
  std::vector<std::string> channels_;
  std::vector<PrometheusRows::Series> series_;
  std::map<std::string, Origin> origins_;
  Pivot pivot_;
};

absl::Status Fetch(HttpClient& prometheus, const RangeQuery& query, size_t expression,
                   PrometheusTable& table) {
  int64_t steps = kStepsPerRequest;
  absl::Status skipped;
  int64_t skipped_in_a_row = 0;
  for (Time first = query.first; first <= query.last;) {
    steps = std::min((query.last - first) / query.step, steps);
    const Time last = first + steps * query.step;
    auto reply = prometheus.PostForm("/api/v1/query_range",
                                     {{"query", query.expressions[expression]},
                                      {"start", SecondsText(first.time_since_epoch())},
                                      {"end", SecondsText(last.time_since_epoch())},
                                      {"step", SecondsText(query.step)}});
    if (!reply.ok()) return reply.status();
    absl::Status status =
        reply->ok() ? table.AddAnswer(reply->body, query, expression) : Refusal(*reply);
    if ((reply->status == kGaveUp || absl::IsDeadlineExceeded(status)) && steps > 0) {
      steps /= 2;
    } else if (reply->status == kGaveUp) {
      // A step may fail for good, as where a join met two matches. A long run of such is only
      // sampled.
      skipped = status;
      const int64_t count = 1 + skipped_in_a_row / 8;
      skipped_in_a_row += count;
      first += count * query.step;
    } else if (!status.ok()) {
      return status;
    } else {
      first = last + query.step;
      if (std::exchange(skipped_in_a_row, 0) > 0) steps = kStepsPerRequest;
    }
  }
  if (skipped.ok() || table.times().empty()) return skipped;
  table.Note("left out steps that Prometheus cannot evaluate: " + std::string(skipped.message()));
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<PrometheusRows> QueryPrometheus(HttpClient& prometheus, const RangeQuery& query,
                                               const Declaration& declaration) {
  RangeQuery about_itself = query;
  about_itself.expressions = {kBlindSteps};
  PrometheusTable blind(declaration, {});
  // A server may refuse this query and still answer the user's.
  if (absl::Status status = Fetch(prometheus, about_itself, 0, blind); absl::IsUnavailable(status))
    return status;
  const bool knows = blind.channels() == about_itself.expressions;
  auto table =
      std::make_unique<PrometheusTable>(declaration, knows ? blind.times() : std::set<Time>());
  for (size_t i = 0; i < query.expressions.size(); ++i) {
    if (absl::Status status = Fetch(prometheus, query, i, *table); !status.ok())
      return ErrorAt("query " + Excerpt(query.expressions[i]), status);
  }
  PrometheusRows rows;
  if (!table->times().empty()) rows.last = *table->times().rbegin();
  rows.series = table->TakeSeries();
  rows.table = std::move(table);
  return rows;
}

}  // namespace lockstep
