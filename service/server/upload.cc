#include "service/server/upload.h"

#include <algorithm>
#include <format>
#include <utility>

#include "service/base/invalid.h"
#include "service/base/quoting.h"
#include "service/base/time.h"
#include "service/base/wording.h"
#include "service/options/settings.h"
#include "service/server/ask.h"
#include "service/sources/host.h"
#include "service/tables/table_flags.h"
#include "service/tables/table_sender.h"

namespace lockstep {
namespace {

absl::Status ReadParameters(const std::multimap<std::string, std::string>& parameters,
                            v1::CreateStreamRequest& wanted, TableOptions& options,
                            SendingOptions& sending) {
  std::vector<Flag> flags = {{"--stream", "NAME", "", StoreIn(*wanted.mutable_stream())}};
  for (const auto& more :
       {SettingsFlags(*wanted.mutable_config()->mutable_settings()),
        SettingsFlags(*wanted.mutable_feed()), TableFlags(options), SendingFlags(sending)}) {
    flags.insert(flags.end(), more.begin(), more.end());
  }
  if (absl::Status status = SetParameters(flags, parameters); !status.ok()) return status;
  if (wanted.stream().empty()) return Invalid("name the stream, as in /v1/rows?stream=pumps");
  absl::Status status = CheckSettings(wanted.config().settings());
  if (wanted.feed().has_interval())
    status.Update(CheckDuration("interval", wanted.feed().interval()));
  if (status.ok()) options.interval = ToDuration(wanted.feed().interval());
  return status;
}

absl::StatusOr<GatheredRows> ReadAll(Table& table) {
  GatheredRows all;
  while (true) {
    const absl::StatusOr<std::optional<Rows>> rows = table.Next(1);
    if (!rows.ok()) return rows.status();
    const std::optional<Rows>& row = *rows;
    if (!row) return all;
    std::visit(
        [&](auto values) { all.values.insert(all.values.end(), values.begin(), values.end()); },
        row->values);
    all.times.insert(all.times.end(), row->times.begin(), row->times.end());
    if (absl::Status status =
            CheckBatchSize(all.values.size() / table.channels().size(), table.channels().size());
        !status.ok())
      return status;
  }
}

absl::Status CheckNoneMistimed(const Table& table) {
  if (table.mistimed_rows() == 0) return absl::OkStatus();
  return absl::OutOfRangeError(std::format(
      "dropped {} far out of time order, or more than a day in the future, and took any others",
      Counted(table.mistimed_rows(), "row")));
}

// A stream of this server, which takes the whole table as one batch.
class LocalStream final : public Destination {
 public:
  LocalStream(Api& api, Caller caller, const std::string& name,
              const std::optional<WriterSequence>& sequence)
      : api_(api),
        caller_(std::move(caller)),
        name_(name),
        push_(sequence ? sequence->Request(name) : About<v1::PushRequest>(name)),
        stream_(Get()) {}

  // As it was found at first.
  const absl::StatusOr<v1::Stream>& stream() const { return stream_; }
  v1::Ack ack() const { return ack_.value_or(v1::Ack()); }
  const absl::Status& dropped() const { return dropped_; }

  absl::StatusOr<v1::Stream> GetOrCreate(const v1::StreamConfig& config,
                                         const v1::FeedSettings& feed) override {
    if (stream_.ok()) return stream_;
    auto request = About<v1::CreateStreamRequest>(name_);
    *request.mutable_config() = config;
    *request.mutable_feed() = feed;
    absl::StatusOr<v1::Stream> created = Ask<v1::Stream>(api_, caller_, "CreateStream", request);
    return absl::IsAlreadyExists(created.status()) ? Get() : created;
  }

  absl::StatusOr<v1::StreamStatus> GetStatus() override {
    return Ask<v1::StreamStatus>(api_, caller_, "GetStatus", About<v1::GetStatusRequest>(name_));
  }

  void Begin(const Columns& columns) override {
    v1::Batch& batch = *push_.mutable_batch();
    batch.set_layout(columns.layout);
    batch.mutable_channels()->Assign(columns.channels.begin(), columns.channels.end());
    if (columns.width > 0) batch.mutable_packed()->set_width(columns.width);
  }

  absl::Status PushRows(const Rows& rows, const v1::Batch& more) override {
    v1::PushRequest push = Next(more);
    const auto values = std::get<std::span<const double>>(rows.values);
    v1::PackedRows& packed = *push.mutable_batch()->mutable_packed();
    packed.mutable_doubles()->assign(reinterpret_cast<const char*>(values.data()),
                                     values.size_bytes());
    packed.mutable_times()->Assign(rows.times.begin(), rows.times.end());
    return Push(push);
  }

  absl::Status PushTicks(std::vector<v1::Tick> ticks, const v1::Batch& more) override {
    v1::PushRequest push = Next(more);
    for (v1::Tick& tick : ticks) *push.mutable_batch()->add_ticks() = std::move(tick);
    return Push(push);
  }

 private:
  // Only the first has the table. What may follow it is empty, and needs no number.
  v1::PushRequest Next(const v1::Batch& more) const {
    v1::PushRequest push = push_;
    push.mutable_batch()->MergeFrom(more);
    if (ack_) push.clear_writer();
    return push;
  }

  absl::StatusOr<v1::Stream> Get() const {
    return Ask<v1::Stream>(api_, caller_, "GetStream", About<v1::GetStreamRequest>(name_));
  }

  absl::Status Push(const v1::PushRequest& push) {
    const absl::StatusOr<v1::Ack> ack = Ask<v1::Ack>(api_, caller_, "Push", push);
    if (ack.ok() && !ack_) {
      ack_ = *ack;
      dropped_ = CheckNoneDropped(push, *ack);
    }
    return ack.status();
  }

  Api& api_;
  const Caller caller_;
  const std::string name_;
  v1::PushRequest push_;
  const absl::StatusOr<v1::Stream> stream_;
  std::optional<v1::Ack> ack_;
  absl::Status dropped_;
};

}  // namespace

v1::PushRequest WriterSequence::Request(const std::string& stream) const {
  auto push = About<v1::PushRequest>(stream);
  push.set_writer(writer);
  push.set_number(number);
  push.set_skips_numbers(true);
  return push;
}

absl::StatusOr<v1::RowsTaken> Upload(Api& api, const Caller& caller,
                                     const std::multimap<std::string, std::string>& parameters,
                                     std::string body,
                                     const std::optional<WriterSequence>& sequence) {
  v1::CreateStreamRequest wanted;
  TableOptions options{.as_ticks = true};
  SendingOptions sending;
  absl::Status status = ReadParameters(parameters, wanted, options, sending);
  status.Update(api.limiter().CheckMemoryToParse(body.size()));
  if (!status.ok()) return status;
  LocalStream destination(api, caller, wanted.stream(), sequence);
  const absl::StatusOr<v1::Stream>& stream = destination.stream();
  if (!stream.ok() && !absl::IsNotFound(stream.status())) return stream.status();

  ReadFor(stream.value_or(v1::Stream()), wanted.config().settings(), options);
  const absl::StatusOr<std::unique_ptr<Table>> table = ParseTable(std::move(body), options);
  if (!table.ok()) return table.status();
  for (const std::string& name : (*table)->channels())
    wanted.mutable_config()->add_channels()->set_name(name);
  if (status = CheckHasTimes(**table, wanted.config().settings()); !status.ok()) return status;
  const absl::StatusOr<GatheredRows> rows = ReadAll(**table);
  if (!rows.ok()) return rows.status();

  SentRows sent(wanted.config(), stream.value_or(v1::Stream()));
  sent.Add(rows->View());
  absl::StatusOr<TableSender> sender =
      TableSender::Open(destination, wanted.config(), wanted.feed(), sending,
                        {.has_times = !rows->times.empty(),
                         .is_whole = true,
                         .sent_rows = sent.count(),
                         .sends_old_rows = true});
  if (!sender.ok()) return sender.status();
  // The rows are about to be widened to the stream's channels.
  if (!sender->as_ticks()) {
    status = CheckBatchSize(CountRows(rows->View(), wanted.config().channels_size()),
                            sender->stream().config().channels_size());
  }
  if (status.ok()) status = sender->Send(rows->View());
  if (status.ok()) status = sender->CatchUp();
  status.Update(destination.dropped());
  status.Update(CheckNoneMistimed(**table));
  if (!status.ok()) return status;

  v1::RowsTaken taken;
  *taken.mutable_ack() = destination.ack();
  const v1::StreamStatus after = destination.GetStatus().value_or(v1::StreamStatus());
  v1::Ack& ack = *taken.mutable_ack();
  ack.set_skipped_rows(ack.skipped_rows() + sender->skipped_rows());
  if (ack.batches() == 0) {
    ack.set_rows(after.rows());
    ack.set_revision(after.revision());
  }
  taken.set_state(after.state());
  if (sender->skipped_rows() > 0)
    taken.add_notes("skipped the rows that were sent before; see append");
  for (const std::string& note : (*table)->TakeNotes()) taken.add_notes(AsUtf8(note));
  return taken;
}

}  // namespace lockstep
