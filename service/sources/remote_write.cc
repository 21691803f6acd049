#include "service/sources/remote_write.h"

#include <snappy.h>

#include <algorithm>
#include <cmath>

#include "prometheus/remote.pb.h"
#include "service/base/invalid.h"
#include "service/sources/tick_batches.h"

namespace lockstep {
namespace {

// Far enough ahead to be refused, and near enough to count in nanoseconds.
constexpr int64_t kLatestMillisecond = int64_t{9} * 1000 * 1000 * 1000 * 1000;

absl::Status NotSnappy() { return Invalid("the body is not in Snappy's block format"); }

// Samples come raw, and these endings are Prometheus's convention for what only rises.
bool IsCounter(std::string_view metric) {
  return metric.ends_with("_total") || metric.ends_with("_count") || metric.ends_with("_sum") ||
         metric.ends_with("_bucket");
}

// A marker that a series has gone stale is a NaN too.
bool HasValue(const remote::Sample& sample) { return !std::isnan(sample.value()); }

}  // namespace

absl::StatusOr<size_t> UnpackedBytes(const std::string& body) {
  size_t bytes = 0;
  if (!snappy::GetUncompressedLength(body.data(), body.size(), &bytes)) return NotSnappy();
  return bytes;
}

absl::Status TakeRemoteWrite(const Declaration& declaration, SourceHost& host,
                             const std::string& body) {
  std::string unpacked;
  if (!snappy::Uncompress(body.data(), body.size(), &unpacked)) return NotSnappy();
  google::protobuf::Arena arena;
  auto& request = *google::protobuf::Arena::CreateMessage<remote::WriteRequest>(&arena);
  if (!request.ParseFromString(unpacked)) return Invalid("the body is not a WriteRequest");

  const bool finds_counters =
      declaration.stream.config().settings().transform() == v1::TRANSFORM_UNSPECIFIED;
  TickBatches batches(declaration, kDefaultWriteInterval, /*may_lag=*/true);
  Labels labels;
  for (const remote::TimeSeries& series : request.timeseries()) {
    if (series.labels().empty() || std::ranges::none_of(series.samples(), HasValue)) continue;
    labels.clear();
    for (const remote::Label& label : series.labels())
      labels.emplace_back(label.name(), label.value());
    const std::string_view metric = LabelValue(labels, kMetricLabel);
    const TickBatches::Column column = batches.AddColumn(labels);
    if (finds_counters && IsCounter(metric)) column.channel().set_transform(v1::TRANSFORM_COUNTER);
    DescribeChannel(declaration, SeriesName(metric, labels), metric, labels, column.channel());
    for (const remote::Sample& sample : series.samples()) {
      const std::chrono::milliseconds time(
          std::clamp<int64_t>(sample.timestamp(), -1, kLatestMillisecond));
      if (HasValue(sample)) batches.AddTick(column, Time(time), sample.value());
    }
  }
  return batches.Send(host);
}

}  // namespace lockstep
