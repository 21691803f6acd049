// `lockstep send`: streams a file to the server.
#include <google/protobuf/util/time_util.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <memory>
#include <optional>
#include <unordered_map>
#include <unordered_set>
#include <variant>

#include "client/cli/command.h"
#include "client/cli/describe.h"
#include "client/cli/flags.h"
#include "client/cli/server_command.h"
#include "client/cli/source.h"
#include "client/cli/terminal.h"
#include "client/cpp/client.h"
#include "service/ingest/batch.h"
#include "service/ingest/message.h"
#include "service/ingest/settings.h"
#include "service/monitor/timeline.h"

namespace lockstep {
namespace {

// 1 MB of doubles, the size that gRPC carries fastest.
constexpr size_t kDefaultBatchValues = 128 << 10;
// A tick takes about four times the room of a value.
constexpr size_t kDefaultBatchTicks = kDefaultBatchValues / 4;

struct SendOptions : Target {
  SourceOptions source;
  v1::FeedSettings feed;
  std::optional<uint64_t> batch_rows;
};

// Times that state no zone are read in the zone of the stream that they join.
absl::StatusOr<Source> OpenSource(const Client& client, const SendOptions& options) {
  const absl::StatusOr<v1::Stream> stream = client.GetStream(options.stream);
  if (!stream.ok() && !absl::IsNotFound(stream.status())) return stream.status();
  SourceOptions source = options.source;
  if (stream.ok() && stream->config().settings().timezone() != "UTC") {
    source.table.timezone = stream->config().settings().timezone();
  }
  return Source::Open(source);
}

// Fails if --groups gives the channel something that the stream does not.
absl::Status CheckChannelFits(const v1::Channel& given, const v1::Channel& actual) {
  if (!given.group().empty() && given.group() != actual.group()) {
    return Invalid("its channel {} is not in group {}, as --groups says", Excerpt(given.name()),
                   Excerpt(given.group()));
  }
  v1::Channel merged = actual;
  if (given.sets_size() > 0) merged.clear_sets();
  merged.MergeFrom(given);
  if (merged.SerializeAsString() == actual.SerializeAsString()) return absl::OkStatus();
  return Invalid(
      "its channel {} has another transform, direction, min_shift or sets than --groups says",
      Excerpt(given.name()));
}

// Fails if the file or the flags ask for something that the stream is not.
absl::Status CheckFits(const v1::StreamConfig& file, const v1::FeedSettings& feed,
                       const v1::Stream& stream) {
  std::unordered_map<std::string_view, const v1::Channel*> channels;
  for (const v1::Channel& channel : stream.config().channels()) channels[channel.name()] = &channel;
  std::vector<std::string> unknown;
  absl::Status status;
  for (const v1::Channel& channel : file.channels()) {
    const auto found = channels.find(channel.name());
    if (found == channels.end()) {
      unknown.push_back(channel.name());
    } else {
      status.Update(CheckChannelFits(channel, *found->second));
    }
  }
  if (!unknown.empty()) {
    return Invalid("it has no channel for {} (see --ignore)", QuoteSome(unknown));
  }
  status.Update(CheckSettingsAgree(file.settings(), stream.config().settings()));
  status.Update(CheckSettingsAgree(feed, stream.feed()));
  return status;
}

// The file's channels, then those of the stream that the file lacks.
RowLayout LayoutOf(const v1::StreamConfig& file, const v1::Stream& target) {
  const v1::StreamConfig& stream = target.config();
  RowLayout layout{.width = static_cast<size_t>(stream.channels_size()),
                   .version = target.layout()};
  const auto name = &v1::Channel::name;
  if (std::ranges::equal(file.channels(), stream.channels(), {}, name, name)) return layout;
  std::unordered_set<std::string_view> listed;
  for (const v1::StreamConfig* config : {&file, &stream}) {
    for (const v1::Channel& channel : config->channels()) {
      if (listed.insert(channel.name()).second) layout.channels.push_back(channel.name());
    }
  }
  return layout;
}

// Widens each row to `width` with missing values.
Rows Padded(const Rows& rows, size_t file_width, size_t width, std::vector<double>& storage) {
  if (file_width == width) return rows;
  const size_t count = CountRows(rows, file_width);
  storage.assign(count * width, std::numeric_limits<double>::quiet_NaN());
  std::visit(
      [&](auto values) {
        for (size_t row = 0; row < count; ++row) {
          std::ranges::copy(values.subspan(row * file_width, file_width), &storage[row * width]);
        }
      },
      rows.values);
  return {std::span<const double>(storage), rows.times};
}

Rows WithoutFirst(size_t count, const Rows& rows, size_t width) {
  Rows rest{.times = rows.times.subspan(count)};
  std::visit([&](auto values) { rest.values = values.subspan(count * width); }, rows.values);
  return rest;
}

// Sends the rows that are later than the stream's last, and counts the others as skipped.
absl::StatusOr<v1::Ack> SendNewRows(Source& source, Ingest ingest, const v1::StreamStatus& before,
                                    std::optional<uint64_t> batch_rows) {
  const size_t file_width = source.config().channels_size();
  const size_t width = before.channels();
  const size_t wanted = batch_rows.value_or(kDefaultBatchValues / width);
  // A row's time takes as much room as a value.
  const size_t batch = std::clamp<size_t>(wanted, 1, kMaxBatchValues / (width + 1));
  const int64_t last_time =
      before.has_last_time()
          ? google::protobuf::util::TimeUtil::TimestampToNanoseconds(before.last_time())
          : INT64_MIN;
  uint64_t skipped = 0;
  std::vector<double> padded;
  absl::Status status = source.Read(batch, [&](const Rows& file_rows) {
    const Rows rows = Padded(file_rows, file_width, width, padded);
    const size_t old = std::ranges::upper_bound(rows.times, last_time) - rows.times.begin();
    skipped += old;
    return old == CountRows(rows, width) ? absl::OkStatus()
                                         : ingest.Send(WithoutFirst(old, rows, width));
  });
  status.Update(ingest.Finish().status());
  v1::Ack ack = ingest.ack();
  if (!status.ok()) {
    Tell(fmt::format("the stream took {} before the error", Counted(ack.applied_rows(), "row")));
    return status;
  }
  ack.set_rows(std::max(ack.rows(), before.rows()));
  ack.set_revision(std::max(ack.revision(), before.revision()));
  ack.set_skipped_rows(ack.skipped_rows() + skipped);
  return ack;
}

std::vector<v1::Tick> TicksOf(const Rows& rows, const v1::StreamConfig& file) {
  const size_t width = file.channels_size();
  std::vector<v1::Tick> ticks;
  std::visit(
      [&](auto values) {
        for (size_t i = 0; i < values.size(); ++i) {
          if (std::isnan(values[i])) continue;
          v1::Tick& tick = ticks.emplace_back();
          tick.set_channel(file.channels(static_cast<int>(i % width)).name());
          *tick.mutable_time() = ToTimestamp(rows.times[i / width]);
          tick.set_value(values[i]);
        }
      },
      rows.values);
  return ticks;
}

// Sends each value as a tick, for the server to gather.
absl::StatusOr<v1::Ack> SendTicks(Source& source, Ingest ingest, size_t width,
                                  std::optional<uint64_t> batch_rows) {
  const size_t most = std::max<size_t>(1, kDefaultBatchTicks / width);
  absl::Status status = source.Read(
      std::min(batch_rows.value_or(most), most),
      [&](const Rows& rows) { return ingest.SendTicks(TicksOf(rows, source.config())); });
  status.Update(ingest.Finish().status());
  const v1::Ack& ack = ingest.ack();
  if (ack.late_ticks() > 0) {
    Tell(fmt::format("dropped {}: the stream already has a row for the interval",
                     Counted(ack.late_ticks(), "late tick")));
  }
  if (status.ok()) return ack;
  Tell(fmt::format("the stream took {} before the error", Counted(ack.accepted_ticks(), "tick")));
  return status;
}

void WarnOfDifferences(const Source& source, const v1::Stream& stream,
                       const v1::StreamStatus& before) {
  const int absent = stream.config().channels_size() - source.config().channels_size();
  if (absent > 0) {
    Tell(fmt::format("the file lacks {} of the stream, which will count as missing",
                     Counted(absent, "channel")));
  }
  if (before.rows() > 0 && !before.has_last_time() && !source.has_times()) {
    Tell(fmt::format("the file has no times, so all of it follows the stream's {}",
                     Counted(before.rows(), "row")));
  }
}

absl::Status Send(const Client& client, const SendOptions& options) {
  if (options.batch_rows == 0) return Invalid("--batch-rows must be at least 1");
  absl::StatusOr<Source> source = OpenSource(client, options);
  if (!source.ok()) return source.status();
  if (options.feed.has_interval() && !source->has_times()) {
    return Invalid("--interval needs a file with times");
  }
  const auto stream = client.GetOrCreateStream(options.stream, source->config(), options.feed);
  if (!stream.ok()) return stream.status();
  if (absl::Status status = CheckFits(source->config(), options.feed, *stream); !status.ok()) {
    return Invalid(
        "stream {} already exists, and {}; match it, change it with `lockstep update`, or choose a "
        "new --stream",
        Excerpt(options.stream), std::string(status.message()));
  }
  const absl::StatusOr<v1::StreamStatus> before = client.GetStatus(options.stream);
  if (!before.ok()) return before.status();
  WarnOfDifferences(*source, *stream, *before);

  const bool as_ticks = stream->feed().has_interval() && source->has_times();
  Ingest ingest = client.StartIngest(options.stream,
                                     as_ticks ? RowLayout() : LayoutOf(source->config(), *stream));
  const absl::StatusOr<v1::Ack> ack =
      as_ticks ? SendTicks(*source, std::move(ingest), before->channels(), options.batch_rows)
               : SendNewRows(*source, std::move(ingest), *before, options.batch_rows);
  if (!ack.ok()) return ack.status();
  if (ack->skipped_rows() > 0) {
    Tell(fmt::format("skipped {}: the stream already has rows up to {}",
                     Counted(ack->skipped_rows(), "row"),
                     Describer(stream->config().settings()).Time(before->last_time())));
  }
  if (options.json) {
    PrintJson(*ack);
    return absl::OkStatus();
  }
  const absl::StatusOr<v1::StreamStatus> after = client.GetStatus(options.stream);
  if (!after.ok()) return after.status();
  PrintLine(fmt::format(
      "Sent {} to {}, with {}. It has {} and its state is {}.",
      as_ticks ? Counted(ack->accepted_ticks(), "tick") : Counted(ack->applied_rows(), "row"),
      options.stream, Counted(after->alarms() - before->alarms(), "new alarm"),
      Counted(after->rows(), "row"), StateText(*after)));
  return absl::OkStatus();
}

}  // namespace

Command SendCommand() {
  const auto options = std::make_shared<SendOptions>();
  Command command = ConnectedCommand(
      "send", "Send a file's rows to a stream on the server.", options, Send,
      {{"--stream", "NAME", "The stream, which is created if it is absent.",
        StoreIn(options->stream), Flag::Use::kRequired},
       {"--batch-rows", "ROWS", "The most rows in one message. Default: about 1 MB.",
        StoreCountIn(options->batch_rows)},
       JsonFlag(options->json)});
  command.Add(SourceFlags(options->source));
  command.Add(SettingsFlags(options->feed));
  return command;
}

}  // namespace lockstep
