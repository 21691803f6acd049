// `lockstep send`: streams a file to the server.
#include <algorithm>

#include <format>
#include <memory>
#include <optional>
#include <utility>

#include "client/cli/command.h"
#include "client/cli/flags.h"
#include "client/cli/input/source.h"
#include "client/cli/input/workbook.h"
#include "client/cli/render/describe.h"
#include "client/cli/render/terminal.h"
#include "client/cli/server_command.h"
#include "client/cli/source_host.h"
#include "client/cpp/client.h"
#include "service/base/invalid.h"
#include "service/base/time.h"
#include "service/base/wording.h"
#include "service/sources/source.h"

#include "service/options/settings.h"
#include "service/tables/table_sender.h"

namespace lockstep::cli {
namespace {

struct SendOptions : Target {
  SourceOptions source;
  Declaration declaration{.follow = false, .must_fit = true};
};

// A stream on the server, fed through one Ingest.
class RemoteStream final : public Destination {
 public:
  RemoteStream(const Client& client, std::string name) : client_(client), name_(std::move(name)) {}

  absl::StatusOr<v1::Stream> GetOrCreate(const v1::StreamConfig& config,
                                         const v1::FeedSettings& feed) override {
    return client_.GetOrCreateStream(name_, config, feed);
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

  std::unique_ptr<Ingest> ingest_;
};

std::string Taken(const TableSender& sender, const v1::Ack& ack) {
  return sender.as_ticks() ? Counted(ack.accepted_ticks(), "tick")
                           : Counted(ack.applied_rows(), "row");
}

absl::StatusOr<v1::Ack> SendAll(Source& source, TableSender& sender, Ingest& ingest,
                                size_t batch_rows) {
  absl::Status status =
      source.Read(batch_rows, [&](const Rows& rows) { return sender.Send(rows); });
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
                        const TableTraits& traits) {
  const Declaration& given = options.declaration;
  RemoteStream destination(client, options.stream);
  absl::StatusOr<TableSender> sender =
      TableSender::Open(destination, source.config(), given.stream.feed(), given.sending, traits);
  if (!sender.ok()) return sender.status();
  const v1::StreamStatus& before = sender->before();
  WarnOfDifferences(source, sender->stream(), before, traits);

  const absl::StatusOr<v1::Ack> ack =
      SendAll(source, *sender, destination.ingest(), sender->BatchRows(given.batch_rows));
  if (!ack.ok()) return ack.status();
  if (sender->has_sent_history() && !given.sending.history)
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
  PrintLine(SentText(Taken(*sender, *ack), before, *after));
  return absl::OkStatus();
}

absl::Status SendFile(const Client& client, const SendOptions& options) {
  SourceOptions file = options.source;
  file.table.interval = ToDuration(options.declaration.stream.feed().interval());
  file.table.as_ticks = true;
  const absl::StatusOr<v1::Stream> found = client.GetStream(options.stream);
  if (!found.ok() && !absl::IsNotFound(found.status())) return found.status();
  const v1::Stream stream = found.value_or(v1::Stream());
  absl::StatusOr<Source> source = Source::Open(file, stream);
  if (!source.ok()) return source.status();
  ReadFor(stream, file.settings, file.table);
  const absl::StatusOr<TableTraits> traits = TraitsOf(
      file.path, source->config(), source->has_times(), stream, options.declaration.sending,
      [&] { return OpenFile(file.path, file.sheet, file.table); });
  return traits.ok() ? SendSource(client, *source, options, *traits) : traits.status();
}

absl::Status Send(const Client& client, const SendOptions& options) {
  Declaration declaration = options.declaration;
  declaration.stream.set_stream(options.stream);
  *declaration.stream.mutable_config()->mutable_settings() = options.source.settings;
  declaration.file = {options.source.path, options.source.table};
  declaration.groups_path = options.source.groups_path;
  if (declaration.batch_rows == 0) return Invalid("--batch-rows must be at least 1");
  if (SourceKind(declaration).empty()) return Invalid("give a FILE, --prometheus or --mqtt");
  if (absl::Status status = CheckSource(declaration); !status.ok()) return status;
  if (SourceKind(declaration) == "file" && !declaration.follow) return SendFile(client, options);
  if (IsZip(declaration.file.path))
    return Invalid("--follow needs CSV or JSON Lines, not a workbook");
  return SendFromSource(client, std::move(declaration), options.connection.client.reconnect_for,
                        options.json);
}

}  // namespace

Command SendCommand() {
  const auto options = std::make_shared<SendOptions>();
  Command command = ConnectedCommand(
      "send", "Send the rows of a file, Prometheus or MQTT to a stream on the server.", options,
      Send,
      {{"--stream", "NAME", "The stream, which is created if it is absent.",
        StoreIn(options->stream), Flag::Use::kRequired},
       {"--batch-rows", "ROWS", "The most rows in one message. Default: about 1 MB.",
        StoreCountIn(options->declaration.batch_rows)},
       SwitchFlag("--follow", "Keep sending new rows as they come.", options->declaration.follow),
       JsonFlag(options->json)});
  command.Add(SourceFlags(options->source));
  FlagNamed(command.flags, "FILE").use = Flag::Use::kOptional;
  command.Add(SendingFlags(options->declaration.sending));
  command.Add(SettingsFlags(*options->declaration.stream.mutable_feed()));
  command.Add(lockstep::SourceFlags(options->declaration));
  return command;
}

}  // namespace lockstep::cli
