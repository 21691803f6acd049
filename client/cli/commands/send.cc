// `lockstep send`: streams a file to the server.
#include <algorithm>
#include <filesystem>
#include <format>
#include <memory>
#include <optional>
#include <utility>

#include "client/cli/command.h"
#include "client/cli/flags.h"
#include "client/cli/input/prometheus.h"
#include "client/cli/input/source.h"
#include "client/cli/render/describe.h"
#include "client/cli/render/terminal.h"
#include "client/cli/server_command.h"
#include "client/cpp/client.h"
#include "service/base/invalid.h"
#include "service/base/time.h"
#include "service/base/wording.h"
#include "service/ingest/batch.h"
#include "service/options/settings.h"
#include "service/tables/table_sender.h"

namespace lockstep::cli {
namespace {

// 1 MB of doubles, the size that gRPC carries fastest.
constexpr size_t kDefaultBatchValues = 128 << 10;
// A tick takes about four times the room of a value.
constexpr size_t kDefaultBatchTicks = kDefaultBatchValues / 4;

struct SendOptions : Target {
  SourceOptions source;
  PrometheusOptions prometheus;
  v1::FeedSettings feed;
  SendingOptions sending;
  std::optional<uint64_t> batch_rows;
  bool follow = false;
};

// A stream on the server, fed through one Ingest.
class RemoteStream final : public Destination {
 public:
  RemoteStream(const Client& client, std::string name, bool adds_channels)
      : client_(client), name_(std::move(name)), adds_channels_(adds_channels) {}

  absl::StatusOr<v1::Stream> GetOrCreate(const v1::StreamConfig& config,
                                         const v1::FeedSettings& feed) override {
    absl::StatusOr<v1::Stream> stream = client_.GetOrCreateStream(name_, config, feed);
    if (!stream.ok() || !adds_channels_) return stream;
    v1::UpdateStreamRequest update;
    update.set_stream(name_);
    for (v1::Channel& channel : NewChannels(config, *stream))
      *update.add_put_channels() = std::move(channel);
    if (update.put_channels().empty()) return stream;
    Tell(std::format("adding {} to the stream", Counted(update.put_channels_size(), "channel")));
    return client_.UpdateStream(update);
  }

  absl::StatusOr<v1::StreamStatus> GetStatus() override { return client_.GetStatus(name_); }

  void Begin(const Columns& columns) override {
    ingest_ = std::make_unique<Ingest>(client_.StartIngest(
        name_, {.width = columns.width, .channels = columns.channels, .version = columns.layout}));
  }

  absl::Status PushRows(const Rows& rows, const v1::Batch& more) override {
    return ingest_->Send(rows, more);
  }

  absl::Status PushTicks(std::vector<v1::Tick> ticks, const v1::Batch& more) override {
    return ingest_->SendTicks(ticks, more);
  }

  Ingest& ingest() { return *ingest_; }

 private:
  const Client& client_;
  const std::string name_;
  const bool adds_channels_;
  std::unique_ptr<Ingest> ingest_;
};

size_t BatchRows(const TableSender& sender, std::optional<uint64_t> wanted) {
  const size_t width = sender.stream().config().channels_size();
  if (sender.as_ticks()) {
    const size_t most = std::max<size_t>(1, kDefaultBatchTicks / width);
    return std::min(wanted.value_or(most), most);
  }
  // A row's time takes as much room as a value.
  return std::clamp<size_t>(wanted.value_or(kDefaultBatchValues / width), 1,
                            kMaxBatchValues / (width + 1));
}

std::string Taken(const TableSender& sender, const v1::Ack& ack) {
  return sender.as_ticks() ? Counted(ack.accepted_ticks(), "tick")
                           : Counted(ack.applied_rows(), "row");
}

absl::StatusOr<v1::Ack> SendAll(Source& source, TableSender& sender, Ingest& ingest,
                                size_t batch_rows) {
  absl::Status status = source.Read(
      batch_rows, [&](const Rows& rows) { return sender.Send(rows); },
      [&] {
        const absl::Status ended = sender.CatchUp();
        return ended.ok() ? ingest.Flush().status() : ended;
      });
  if (status.ok()) status = sender.CatchUp();
  status.Update(ingest.Finish().status());
  v1::Ack ack = ingest.ack();
  if (ack.late_ticks() > 0) {
    Tell(std::format("dropped {}: the stream already has a row for the interval",
                     Counted(ack.late_ticks(), "late tick")));
  }
  if (!status.ok()) {
    Tell(std::format("the stream took {} before the error", Taken(sender, ack)));
    return status;
  }
  ack.set_rows(std::max(ack.rows(), sender.before().rows()));
  ack.set_revision(std::max(ack.revision(), sender.before().revision()));
  ack.set_skipped_rows(ack.skipped_rows() + sender.skipped_rows());
  return ack;
}

void WarnOfDifferences(const Source& source, const v1::Stream& stream,
                       const v1::StreamStatus& before, const TableTraits& traits) {
  const int absent = stream.config().channels_size() - source.config().channels_size();
  if (absent > 0) {
    Tell(std::format("the file lacks {} of the stream, which will count as missing",
                     Counted(absent, "channel")));
  }
  if (before.rows() > 0 && !before.has_last_time() && !source.has_times() &&
      traits.sent_rows == 0) {
    Tell(std::format("the file has no times, so all of it follows the stream's {}",
                     Counted(before.rows(), "row")));
  }
}

absl::Status SendSource(const Client& client, Source& source, const SendOptions& options,
                        const TableTraits& traits, bool quiet) {
  // Series come and go, which columns in a file should not.
  RemoteStream destination(client, options.stream,
                           /*adds_channels=*/!options.prometheus.http.url.empty());
  absl::StatusOr<TableSender> sender =
      TableSender::Open(destination, source.config(), options.feed, options.sending, traits);
  if (!sender.ok()) return sender.status();
  const v1::StreamStatus& before = sender->before();
  if (!quiet) WarnOfDifferences(source, sender->stream(), before, traits);

  const absl::StatusOr<v1::Ack> ack =
      SendAll(source, *sender, destination.ingest(), BatchRows(*sender, options.batch_rows));
  if (!ack.ok() || quiet) return ack.status();
  if (sender->has_sent_history() && !options.sending.history)
    Tell(
        "took the stream's first rows as history, so only alarms that are still open page; see "
        "--history");
  if (traits.sent_rows > 0) {
    Tell(std::format("skipped {}: they were sent before; see --append",
                     Counted(traits.sent_rows, "row")));
  } else if (ack->skipped_rows() > 0) {
    Tell(std::format(
        "skipped {}: the stream already has rows up to {}", Counted(ack->skipped_rows(), "row"),
        Describer(sender->stream().config().settings()).ZonedTime(before.last_time())));
  }
  if (options.json) {
    PrintJson(*ack);
    return absl::OkStatus();
  }
  const absl::StatusOr<v1::StreamStatus> after = client.GetStatus(options.stream);
  if (!after.ok()) return after.status();
  PrintLine(std::format("Sent {} to {}, with {}. It has {} and its state is {}.",
                        Taken(*sender, *ack), options.stream,
                        Counted(after->alarms() - before.alarms(), "new alarm"),
                        Counted(after->rows(), "row"), StateText(*after)));
  return absl::OkStatus();
}

// A file without times is read once more, as far as it was sent before.
absl::StatusOr<TableTraits> TraitsOf(const Source& source, const SourceOptions& file,
                                     const v1::Stream& stream, bool append) {
  std::error_code unknown;
  TableTraits traits{
      .has_times = source.has_times(),
      .is_whole = file.path != "-" && std::filesystem::is_regular_file(file.path, unknown)};
  if (traits.has_times || !traits.is_whole || append || stream.tables().empty()) return traits;
  TableOptions options = file.table;
  ReadFor(stream, file.settings, options);
  const absl::StatusOr<std::unique_ptr<Table>> table = OpenFile(file.path, file.sheet, options);
  if (!table.ok()) return table.status();
  SentRows sent(source.config(), stream);
  const size_t batch_rows =
      std::max<size_t>(kDefaultBatchValues / source.config().channels_size(), 1);
  // An error is met again, and reported, when the rows are sent.
  while (const std::optional<Rows> rows = (*table)->Next(batch_rows).value_or(std::nullopt)) {
    if (!sent.Add(*rows)) break;
  }
  traits.sent_rows = sent.count();
  return traits;
}

absl::Status SendFile(const Client& client, const SendOptions& options) {
  // A second header in one file is met again each time that the file is read.
  std::optional<uint64_t> rows_before;
  SourceOptions file = options.source;
  file.table.follow = options.follow;
  file.table.interval = ToDuration(options.feed.interval());
  file.table.as_ticks = true;
  while (true) {
    const absl::StatusOr<v1::Stream> stream = client.GetStream(options.stream);
    if (!stream.ok() && !absl::IsNotFound(stream.status())) return stream.status();
    absl::StatusOr<Source> source = Source::Open(file, stream.value_or(v1::Stream()));
    if (!source.ok()) return source.status();
    const absl::StatusOr<TableTraits> traits =
        TraitsOf(*source, file, stream.value_or(v1::Stream()), options.sending.append);
    if (!traits.ok()) return traits.status();
    if (options.follow) Tell("following the file; Ctrl-C stops");
    absl::Status status = SendSource(client, *source, options, *traits, /*quiet=*/false);
    status.Update(FlushResults());
    if (!status.ok() || !options.follow || !traits->is_whole) return status;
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
      stream.ok() && stream->has_last_time() ? ToTime(stream->last_time()) : std::nullopt;
  bool quiet = false;
  return PollPrometheus(
      options.prometheus, last_time, options.follow, [&](std::unique_ptr<Table> table) {
        absl::StatusOr<Source> source =
            Source::Of("Prometheus", std::move(table), options.source, quiet);
        if (!source.ok()) return source.status();
        absl::Status status =
            SendSource(client, *source, options, {.has_times = true}, std::exchange(quiet, true));
        status.Update(FlushResults());
        return status;
      });
}

absl::Status Send(const Client& client, const SendOptions& options) {
  if (options.batch_rows == 0) return Invalid("--batch-rows must be at least 1");
  const bool prometheus = !options.prometheus.http.url.empty();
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
  command.Add(SendingFlags(options->sending));
  command.Add(SettingsFlags(options->feed));
  command.Add(PrometheusFlags(options->prometheus));
  return command;
}

}  // namespace lockstep::cli
