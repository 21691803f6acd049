#include "service/ingest/prometheus_table.h"

#include <absl/strings/str_join.h>
#include <rapidjson/document.h>
#include <rapidjson/pointer.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "service/ingest/message.h"
#include "service/ingest/numbers.h"
#include "service/ingest/pivot.h"
#include "service/ingest/time_rules.h"

namespace lockstep {
namespace {

using Json = rapidjson::Value;

// Prometheus refuses more than 11,000 steps at once, and holds every answer in memory.
constexpr int64_t kStepsPerRequest = 2000;
constexpr int64_t kNanosPerMilli = 1'000'000;

std::string TextAt(const Json& json, const char* path) {
  const Json* found = rapidjson::Pointer(path).Get(json);
  return found != nullptr && found->IsString() ? found->GetString() : "";
}

std::string Seconds(int64_t time) {
  return fmt::format("{:.3f}", static_cast<double>(time) / kNanosPerSecond);
}

// As Prometheus shows it. A function such as rate() drops the metric's name, which `unnamed` then
// replaces.
std::string SeriesName(const Json& metric, const std::string& unnamed) {
  std::string name = unnamed;
  std::map<std::string, std::string> labels;
  for (const auto& label : metric.GetObject()) {
    const std::string key = label.name.GetString();
    const std::string value = label.value.IsString() ? label.value.GetString() : "";
    if (key == "__name__")
      name = value;
    else
      labels[key] = Quoted(value);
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

  absl::Status AddAnswer(EndpointReply reply, const RangeQuery& query, size_t expression) {
    rapidjson::Document answer;
    answer.Parse<rapidjson::kParseIterativeFlag>(reply.body.data(), reply.body.size());
    const Json* result = rapidjson::Pointer("/data/result").Get(answer);
    if (!reply.ok()) {
      const std::string error = TextAt(answer, "/error");
      return {reply.status >= 500 || reply.status == 429 ? absl::StatusCode::kUnavailable
                                                         : absl::StatusCode::kInvalidArgument,
              error.empty() ? fmt::format("the answer is HTTP {}", reply.status) : error};
    }
    if (result == nullptr || !result->IsArray()) return NotPrometheus();
    for (const Json& series : result->GetArray()) {
      if (absl::Status status = AddSeries(series, query, expression); !status.ok()) return status;
    }
    return absl::OkStatus();
  }

 private:
  struct Origin {
    uint32_t channel;
    size_t expression;
  };

  static absl::Status NotPrometheus() {
    return Invalid("the answer is not that of a Prometheus range query");
  }

  absl::Status AddSeries(const Json& series, const RangeQuery& query, size_t expression) {
    const Json* metric = rapidjson::Pointer("/metric").Get(series);
    const Json* values = rapidjson::Pointer("/values").Get(series);
    if (metric == nullptr || !metric->IsObject() || values == nullptr || !values->IsArray())
      return NotPrometheus();
    const bool labels_suffice = expression == 0 && metric->MemberCount() > 0;
    const std::string name =
        SeriesName(*metric, labels_suffice ? "" : query.expressions[expression]);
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
    for (const Json& point : values->GetArray()) {
      if (!point.IsArray() || point.Size() != 2 || !point[0].IsNumber() || !point[1].IsString() ||
          !(std::abs(point[0].GetDouble()) < 9e9))
        return NotPrometheus();
      const double value = ParseNumber(point[1].GetString(), {}).value_or(NAN);
      pivot_.Add(std::llround(point[0].GetDouble() * 1000) * kNanosPerMilli, origin->second.channel,
                 value);
    }
    return absl::OkStatus();
  }

  std::vector<std::string> channels_;
  std::map<std::string, Origin> origins_;
  Pivot pivot_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Table>> QueryPrometheus(Endpoint& prometheus,
                                                       const RangeQuery& query) {
  auto table = std::make_unique<PrometheusTable>();
  for (size_t i = 0; i < query.expressions.size(); ++i) {
    for (int64_t first = query.first, last = 0; first <= query.last; first = last + query.step) {
      last = first + std::min((query.last - first) / query.step, kStepsPerRequest) * query.step;
      auto reply = prometheus.PostForm("/api/v1/query_range", {{"query", query.expressions[i]},
                                                               {"start", Seconds(first)},
                                                               {"end", Seconds(last)},
                                                               {"step", Seconds(query.step)}});
      if (!reply.ok()) return reply.status();
      const absl::Status status = table->AddAnswer(*std::move(reply), query, i);
      if (!status.ok()) return ErrorAt("query " + Excerpt(query.expressions[i]), status);
    }
  }
  return table;
}

}  // namespace lockstep
