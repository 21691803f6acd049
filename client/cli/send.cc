// `lockstep send`: streams a file to the server.
#include <algorithm>
#include <filesystem>
#include <format>
#include <memory>
#include <optional>
#include <utility>

#include "client/cli/command.h"
#include "client/cli/describe.h"
#include "client/cli/flags.h"
#include "client/cli/prometheus.h"
#include "client/cli/server_command.h"
#include "client/cli/source.h"
#include "client/cli/terminal.h"
#include "client/cpp/client.h"
#include "service/base/message.h"
#include "service/ingest/batch.h"
#include "service/ingest/time_rules.h"
#include "service/options/settings.h"
#include "service/tables/table_fit.h"

namespace lockstep {
namespace {

// 1 MB of doubles, the size that gRPC carries fastest.
constexpr size_t kDefaultBatchValues = 128 << 10;
// A tick takes about four times the room of a value.
constexpr size_t kDefaultBatchTicks = kDefaultBatchValues / 4;

struct SendOptions : Target {
  SourceOptions source;
  PrometheusOptions prometheus;
  v1::FeedSettings feed;
  std::optional<uint64_t> batch_rows;
  bool follow = false;
};

// Sends the rows that are later than the stream's last, and counts the others as skipped.
absl::StatusOr<v1::Ack> SendNewRows(const Client& client, Source& source, const v1::Stream& stream,
                                    const v1::StreamStatus& before,
                                    std::optional<uint64_t> batch_rows) {
  TableFit fit(source.config(), stream, before);
  Ingest ingest = client.StartIngest(
      stream.name(),
      {.width = fit.width(), .channels = fit.channels(), .version = stream.layout()});
  const size_t wanted = batch_rows.value_or(kDefaultBatchValues / fit.width());
  // A row's time takes as much room as a value.
  const size_t batch = std::clamp<size_t>(wanted, 1, kMaxBatchValues / (fit.width() + 1));
  absl::Status status = source.Read(
      batch,
      [&](const Rows& file_rows) {
        const Rows rows = fit.NewRows(file_rows);
        return CountRows(rows, fit.width()) == 0 ? absl::OkStatus() : ingest.Send(rows);
      },
      [&] { return ingest.Flush().status(); });
  status.Update(ingest.Finish().status());
  v1::Ack ack = ingest.ack();
  if (!status.ok()) {
    Tell(std::format("the stream took {} before the error", Counted(ack.applied_rows(), "row")));
    return status;
  }
  ack.set_rows(std::max(ack.rows(), before.rows()));
  ack.set_revision(std::max(ack.revision(), before.revision()));
  ack.set_skipped_rows(ack.skipped_rows() + fit.skipped_rows());
  return ack;
}

// Sends each value as a tick, for the server to gather.
absl::StatusOr<v1::Ack> SendTicks(Source& source, Ingest ingest, size_t width,
                                  std::optional<uint64_t> batch_rows) {
  const size_t most = std::max<size_t>(1, kDefaultBatchTicks / width);
  absl::Status status = source.Read(
      std::min(batch_rows.value_or(most), most),
      [&](const Rows& rows) { return ingest.SendTicks(TicksOf(rows, source.config())); },
      [&] { return ingest.Flush().status(); });
  status.Update(ingest.Finish().status());
  const v1::Ack& ack = ingest.ack();
  if (ack.late_ticks() > 0) {
    Tell(std::format("dropped {}: the stream already has a row for the interval",
                     Counted(ack.late_ticks(), "late tick")));
  }
  if (status.ok()) return ack;
  Tell(std::format("the stream took {} before the error", Counted(ack.accepted_ticks(), "tick")));
  return status;
}

void WarnOfDifferences(const Source& source, const v1::Stream& stream,
                       const v1::StreamStatus& before) {
  const int absent = stream.config().channels_size() - source.config().channels_size();
  if (absent > 0) {
    Tell(std::format("the file lacks {} of the stream, which will count as missing",
                     Counted(absent, "channel")));
  }
  if (before.rows() > 0 && !before.has_last_time() && !source.has_times()) {
    Tell(std::format("the file has no times, so all of it follows the stream's {}",
                     Counted(before.rows(), "row")));
  }
}

absl::StatusOr<v1::Stream> WithNewChannels(const Client& client, const Source& source,
                                           const v1::Stream& stream) {
  v1::UpdateStreamRequest update;
  update.set_stream(stream.name());
  for (v1::Channel& channel : NewChannels(source.config(), stream))
    *update.add_put_channels() = std::move(channel);
  if (update.put_channels().empty()) return stream;
  Tell(std::format("adding {} to the stream", Counted(update.put_channels_size(), "channel")));
  return client.UpdateStream(update);
}

absl::Status SendSource(const Client& client, Source& source, const SendOptions& options,
                        bool quiet) {
  absl::StatusOr<v1::Stream> stream =
      client.GetOrCreateStream(options.stream, source.config(), options.feed);
  // Series come and go, which columns in a file should not.
  if (stream.ok() && !options.prometheus.endpoint.url.empty())
    stream = WithNewChannels(client, source, *stream);
  if (!stream.ok()) return stream.status();
  if (absl::Status status = CheckFits(source.config(), options.feed, *stream); !status.ok())
    return status;
  const absl::StatusOr<v1::StreamStatus> before = client.GetStatus(options.stream);
  if (!before.ok()) return before.status();
  if (!quiet) WarnOfDifferences(source, *stream, *before);

  const bool as_ticks = stream->feed().has_interval() && source.has_times();
  const absl::StatusOr<v1::Ack> ack =
      as_ticks ? SendTicks(source, client.StartIngest(options.stream), before->channels(),
                           options.batch_rows)
               : SendNewRows(client, source, *stream, *before, options.batch_rows);
  if (!ack.ok() || quiet) return ack.status();
  if (ack->skipped_rows() > 0) {
    Tell(std::format("skipped {}: the stream already has rows up to {}",
                     Counted(ack->skipped_rows(), "row"),
                     Describer(stream->config().settings()).Time(before->last_time())));
  }
  if (options.json) {
    PrintJson(*ack);
    return absl::OkStatus();
  }
  const absl::StatusOr<v1::StreamStatus> after = client.GetStatus(options.stream);
  if (!after.ok()) return after.status();
  PrintLine(std::format(
      "Sent {} to {}, with {}. It has {} and its state is {}.",
      as_ticks ? Counted(ack->accepted_ticks(), "tick") : Counted(ack->applied_rows(), "row"),
      options.stream, Counted(after->alarms() - before->alarms(), "new alarm"),
      Counted(after->rows(), "row"), StateText(*after)));
  return absl::OkStatus();
}

absl::Status SendFile(const Client& client, const SendOptions& options) {
  // A second header in one file is met again each time that the file is read.
  std::optional<uint64_t> rows_before;
  SourceOptions file = options.source;
  file.table.follow = options.follow;
  file.table.interval = ToNanos(options.feed.interval());
  file.table.as_ticks = true;
  while (true) {
    const absl::StatusOr<v1::Stream> stream = client.GetStream(options.stream);
    if (!stream.ok() && !absl::IsNotFound(stream.status())) return stream.status();
    absl::StatusOr<Source> source = Source::Open(file, stream.value_or(v1::Stream()));
    if (!source.ok()) return source.status();
    if (options.follow) Tell("following the file; Ctrl-C stops");
    absl::Status status = SendSource(client, *source, options, /*quiet=*/false);
    status.Update(FlushResults());
    std::error_code unknown;
    if (!status.ok() || !options.follow || !std::filesystem::is_regular_file(file.path, unknown))
      return status;
    const uint64_t rows = client.GetStatus(options.stream).value_or(v1::StreamStatus()).rows();
    if (std::exchange(rows_before, rows) == rows || !source->has_times())
      return Invalid("{} goes on with other columns", file.path);
    Tell("the file has a new header, so it is read from its start");
  }
}

absl::Status SendPrometheus(const Client& client, const SendOptions& options) {
  if (absl::Status status = CheckSettings(options.source.settings); !status.ok()) return status;
  const absl::StatusOr<v1::StreamStatus> stream = client.GetStatus(options.stream);
  if (!stream.ok() && !absl::IsNotFound(stream.status())) return stream.status();
  const auto last_time =
      stream.ok() && stream->has_last_time() ? ToNanos(stream->last_time()) : std::nullopt;
  bool quiet = false;
  return PollPrometheus(
      options.prometheus, last_time, options.follow, [&](std::unique_ptr<Table> table) {
        absl::StatusOr<Source> source =
            Source::Of("Prometheus", std::move(table), options.source, quiet);
        if (!source.ok()) return source.status();
        absl::Status status = SendSource(client, *source, options, std::exchange(quiet, true));
        status.Update(FlushResults());
        return status;
      });
}

absl::Status Send(const Client& client, const SendOptions& options) {
  if (options.batch_rows == 0) return Invalid("--batch-rows must be at least 1");
  const bool prometheus = !options.prometheus.endpoint.url.empty();
  if (options.source.path.empty() != prometheus)
    return Invalid("give either a FILE or --prometheus");
  if (options.prometheus.queries.empty() == prometheus)
    return Invalid("--prometheus and --query go together");
  return prometheus ? SendPrometheus(client, options) : SendFile(client, options);
}

}  // namespace

Command SendCommand() {
  const auto options = std::make_shared<SendOptions>();
  Command command = ConnectedCommand(
      "send", "Send the rows of a file or of Prometheus to a stream on the server.", options, Send,
      {{"--stream", "NAME", "The stream, which is created if it is absent.",
        StoreIn(options->stream), Flag::Use::kRequired},
       {"--batch-rows", "ROWS", "The most rows in one message. Default: about 1 MB.",
        StoreCountIn(options->batch_rows)},
       SwitchFlag("--follow", "Keep sending new rows as they come.", options->follow),
       JsonFlag(options->json)});
  command.Add(SourceFlags(options->source));
  FlagNamed(command.flags, "FILE").use = Flag::Use::kOptional;
  command.Add(SettingsFlags(options->feed));
  command.Add(PrometheusFlags(options->prometheus));
  return command;
}

}  // namespace lockstep
