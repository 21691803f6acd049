#include "service/sources/table_feed.h"

#include <cmath>
#include <random>
#include <utility>
#include <variant>

#include "service/tables/groups.h"

namespace lockstep {
namespace {

uint64_t NewWriter() {
  std::random_device device;
  return std::uniform_int_distribution<uint64_t>(1)(device);
}

void PackAsTicks(std::span<const double> values, std::span<const int64_t> times, size_t width,
                 v1::PackedTicks& ticks) {
  for (size_t i = 0; i < values.size(); ++i) {
    if (std::isnan(values[i])) continue;
    ticks.add_columns(i % width);
    ticks.add_times(times[i / width]);
    ticks.add_values(values[i]);
  }
}

}  // namespace

TableFeed::TableFeed(SourceHost& host, std::string stream)
    : host_(host), stream_(std::move(stream)), writer_(NewWriter()) {}

absl::StatusOr<std::unique_ptr<TableFeed>> TableFeed::Open(const Declaration& declaration,
                                                           SourceHost& host, std::string stream,
                                                           const std::vector<v1::Channel>& channels,
                                                           TableTraits traits) {
  std::unique_ptr<TableFeed> feed(new TableFeed(host, std::move(stream)));
  v1::StreamConfig& table = feed->table_ = declaration.stream.config();
  table.mutable_channels()->Assign(channels.begin(), channels.end());
  if (!declaration.groups_path.empty()) {
    const auto unknown =
        ApplyGroups(declaration.groups_path, declaration.file.table.encoding, table);
    if (!unknown.ok()) return unknown.status();
  }
  traits.keeps_columns = true;
  const v1::FeedSettings& settings = declaration.stream.feed();
  absl::StatusOr<TableSender> sender =
      TableSender::Open(*feed, table, settings, declaration.sending, traits);
  if (!sender.ok()) return sender.status();
  feed->sender_ = std::make_unique<TableSender>(*std::move(sender));
  if (declaration.must_fit) {
    if (absl::Status status = feed->CheckGivenFits(settings); !status.ok()) return status;
  }
  return feed;
}

// New channels are welcome.
absl::Status TableFeed::CheckGivenFits(const v1::FeedSettings& feed) const {
  v1::Stream stream = sender_->stream();
  for (v1::Channel& channel : NewChannels(table_, stream))
    *stream.mutable_config()->add_channels() = std::move(channel);
  return CheckFits(table_, feed, stream);
}

absl::StatusOr<v1::Stream> TableFeed::GetOrCreate(const v1::StreamConfig& config,
                                                  const v1::FeedSettings& feed) {
  absl::StatusOr<v1::Stream> stream;
  const auto get = [&] { return (stream = host_.GetStream(stream_)).status(); };
  if (!absl::IsNotFound(host_.Persist(get))) return stream;
  v1::CreateStreamRequest request;
  request.set_stream(stream_);
  *request.mutable_config() = config;
  *request.mutable_feed() = feed;
  if (absl::Status status = host_.CreateStream(request);
      !status.ok() && !absl::IsAlreadyExists(status))
    return status;
  return host_.GetStream(stream_);
}

absl::StatusOr<v1::StreamStatus> TableFeed::GetStatus() { return host_.GetStatus(stream_); }

absl::Status TableFeed::PushRows(const Rows& rows, const v1::Batch& more) {
  v1::Batch batch = more;
  const auto values = std::get<std::span<const double>>(rows.values);
  *batch.mutable_columns() = table_.channels();
  if (sender_->as_ticks()) {
    PackAsTicks(values, rows.times, width(), *batch.mutable_packed_ticks());
  } else {
    v1::PackedRows& packed = *batch.mutable_packed();
    packed.set_width(width());
    packed.set_doubles(values.data(), values.size_bytes());
    packed.mutable_times()->Assign(rows.times.begin(), rows.times.end());
  }
  absl::Status status = Push(std::move(batch), !rows.times.empty());
  if (status.ok() && !values.empty())
    host_.Stored(rows.times.empty() ? Now() : FromNanos(rows.times.back()));
  return status;
}

absl::Status TableFeed::PushTicks(std::vector<v1::Tick> ticks, const v1::Batch& more) {
  v1::Batch batch = more;
  batch.mutable_ticks()->Assign(ticks.begin(), ticks.end());
  return Push(std::move(batch), true);
}

absl::Status TableFeed::Push(v1::Batch batch, bool has_times) {
  v1::PushRequest push;
  push.set_stream(stream_);
  *push.mutable_batch() = std::move(batch);
  // Rows with times are known by those when they are sent again.
  if (!has_times) {
    push.set_writer(writer_);
    push.set_number(++batches_);
  }
  return host_.Persist([&] {
    const absl::StatusOr<v1::Ack> ack = host_.Push(push);
    if (ack.ok()) host_.TellLosses(push, *ack);
    return ack.status();
  });
}

}  // namespace lockstep
