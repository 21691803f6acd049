#include "service/sources/prometheus_table.h"

#include <absl/strings/str_join.h>

#include <absl/strings/escaping.h>
#include <algorithm>
#include <boost/json/monotonic_resource.hpp>
#include <boost/json/parse.hpp>
#include <cmath>
#include <format>
#include <map>
#include <utility>

#include "service/base/errors.h"
#include "service/base/invalid.h"
#include "service/base/names.h"
#include "service/base/numbers.h"
#include "service/base/quoting.h"
#include "service/base/time.h"
#include "service/base/wording.h"
#include "service/tables/pivot.h"

namespace lockstep {
namespace {

namespace json = boost::json;

// Prometheus refuses more than 11,000 steps at once, and holds every answer in memory.
constexpr int64_t kStepsPerRequest = 2000;

absl::Status Refusal(const HttpReply& reply) {
  json::error_code error;
  const json::value answer = json::parse(reply.body, error);
  const json::value* cause = answer.find_pointer("/error", error);
  const bool may_pass = reply.status >= 500 || reply.status == 429;
  return {may_pass ? absl::StatusCode::kUnavailable : absl::StatusCode::kInvalidArgument,
          cause != nullptr && cause->is_string()
              ? cause->get_string().c_str()
              : std::format("the answer is HTTP {}", reply.status)};
}

std::string SecondsText(Seconds length) { return std::format("{:.3f}", length.count()); }

// As Prometheus shows it. A function such as rate() drops the metric's name, which `unnamed` then
// replaces.
std::string SeriesName(const json::object& metric, const std::string& unnamed) {
  std::string name = unnamed;
  std::map<std::string, std::string> labels;
  for (const auto& [key, text] : metric) {
    const std::string value = text.as_string().c_str();
    if (key == "__name__") {
      name = value;
    } else {
      // Streams keep the result as a channel's name, so this must never change.
      labels[key] = '"' + absl::Utf8SafeCEscape(value.substr(0, kMaxNameBytes)) + '"';
    }
  }
  return labels.empty() ? name
                        : name + "{" + absl::StrJoin(labels, ",", absl::PairFormatter("=")) + "}";
}

class PrometheusTable final : public Table {
 public:
  const std::vector<std::string>& channels() const override { return channels_; }
  bool has_times() const override { return true; }
  std::optional<double> FractionRead() const override { return pivot_.FractionGiven(); }

  absl::StatusOr<std::optional<Rows>> Next(size_t max_rows) override {
    if (pivot_.values() > 0) pivot_.Release();
    return pivot_.Next(max_rows, channels_.size());
  }

  absl::Status AddAnswer(const std::string& body, const RangeQuery& query, size_t expression) try {
    json::monotonic_resource memory;
    const json::value answer = json::parse(body, &memory);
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
    const json::object& metric = series.at("metric").as_object();
    const bool labels_suffice = expression == 0 && !metric.empty();
    const std::string name =
        SeriesName(metric, labels_suffice ? "" : query.expressions[expression]);
    if (name.size() > kMaxNameBytes) {
      return Invalid(
          "the series {} has a name of more than {} bytes; keep fewer labels, as with `sum by`",
          Excerpt(name), kMaxNameBytes);
    }
    const auto [origin, is_new] =
        origins_.try_emplace(name, Origin{static_cast<uint32_t>(channels_.size()), expression});
    if (is_new) channels_.push_back(name);
    if (origin->second.expression != expression)
      return Invalid("another query also gives the series {}", Excerpt(name));
    for (const json::value& point : series.at("values").as_array()) {
      const auto seconds = point.at(0).to_number<double>();
      if (seconds < 0 || seconds > 9e9) return Invalid("{} is not a time", NumberText(seconds));
      const double value = ParseNumber(point.at(1).as_string(), {}).value_or(NAN);
      pivot_.Add(Time(std::chrono::milliseconds(std::llround(seconds * 1000))),
                 origin->second.channel, value);
    }
    return absl::OkStatus();
  }

  std::vector<std::string> channels_;
  std::map<std::string, Origin> origins_;
  Pivot pivot_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Table>> QueryPrometheus(HttpClient& prometheus,
                                                       const RangeQuery& query) {
  auto table = std::make_unique<PrometheusTable>();
  for (size_t i = 0; i < query.expressions.size(); ++i) {
    for (Time first = query.first, last; first <= query.last; first = last + query.step) {
      last = first + std::min((query.last - first) / query.step, kStepsPerRequest) * query.step;
      auto reply = prometheus.PostForm("/api/v1/query_range",
                                       {{"query", query.expressions[i]},
                                        {"start", SecondsText(first.time_since_epoch())},
                                        {"end", SecondsText(last.time_since_epoch())},
                                        {"step", SecondsText(query.step)}});
      if (!reply.ok()) return reply.status();
      const absl::Status status =
          reply->ok() ? table->AddAnswer(reply->body, query, i) : Refusal(*reply);
      if (!status.ok()) return ErrorAt("query " + Excerpt(query.expressions[i]), status);
    }
  }
  return table;
}

}  // namespace lockstep
