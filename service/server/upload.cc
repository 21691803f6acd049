#include "service/server/upload.h"

#include <algorithm>
#include <utility>

#include "service/base/message.h"
#include "service/ingest/time_rules.h"
#include "service/options/settings.h"
#include "service/server/ask.h"
#include "service/tables/table_fit.h"
#include "service/tables/table_flags.h"

namespace lockstep {
namespace {

absl::Status ReadParameters(const std::multimap<std::string, std::string>& parameters,
                            v1::CreateStreamRequest& wanted, TableOptions& options) {
  std::vector<Flag> flags = {{"--stream", "NAME", "", StoreIn(*wanted.mutable_stream())}};
  for (const auto& more : {SettingsFlags(*wanted.mutable_config()->mutable_settings()),
                           SettingsFlags(*wanted.mutable_feed()), TableFlags(options)}) {
    flags.insert(flags.end(), more.begin(), more.end());
  }
  for (const auto& [key, text] : parameters) {
    const absl::StatusOr<const Flag*> flag = FindFlag(flags, key);
    const absl::Status status = !flag.ok()     ? flag.status()
                                : IsUtf8(text) ? (*flag)->set(text)
                                               : Invalid("it is not UTF-8");
    if (!status.ok())
      return Invalid("parameter {}: {}", Excerpt(key), std::string(status.message()));
  }
  if (wanted.stream().empty()) return Invalid("name the stream, as in /v1/rows?stream=pumps");
  absl::Status status = CheckSettings(wanted.config().settings());
  if (wanted.feed().has_interval())
    status.Update(CheckDuration("interval", wanted.feed().interval()));
  if (status.ok()) options.interval = ToNanos(wanted.feed().interval());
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

absl::StatusOr<v1::Ack> PushNewRows(Api& api, const Caller& caller, const v1::StreamConfig& table,
                                    const v1::Stream& stream, const Rows& rows,
                                    const std::optional<Postmark>& postmark) {
  auto push = postmark ? postmark->Request(stream.name()) : About<v1::PushRequest>(stream.name());
  v1::Batch& batch = *push.mutable_batch();
  if (stream.feed().has_interval() && !rows.times.empty()) {
    for (v1::Tick& tick : TicksOf(rows, table)) *batch.add_ticks() = std::move(tick);
    return Ask<v1::Ack>(api, caller, "Push", push);
  }
  const auto status =
      Ask<v1::StreamStatus>(api, caller, "GetStatus", About<v1::GetStatusRequest>(stream.name()));
  if (!status.ok()) return status.status();
  TableFit fit(table, stream, *status);
  if (absl::Status size = CheckBatchSize(CountRows(rows, table.channels_size()), fit.width());
      !size.ok())
    return size;
  const Rows fresh = fit.NewRows(rows);
  const auto values = std::get<std::span<const double>>(fresh.values);
  if (postmark && values.empty()) {
    return absl::OutOfRangeError(
        "it has no row that is later than the stream's last, and at most a day ahead of the clock");
  }
  batch.set_layout(stream.layout());
  batch.mutable_channels()->Assign(fit.channels().begin(), fit.channels().end());
  batch.mutable_packed()->set_width(fit.width());
  batch.mutable_packed()->mutable_doubles()->assign(reinterpret_cast<const char*>(values.data()),
                                                    values.size_bytes());
  batch.mutable_packed()->mutable_times()->Assign(fresh.times.begin(), fresh.times.end());
  absl::StatusOr<v1::Ack> ack = Ask<v1::Ack>(api, caller, "Push", push);
  if (ack.ok()) ack->set_skipped_rows(fit.skipped_rows());
  return ack;
}

}  // namespace

v1::PushRequest Postmark::Request(const std::string& stream) const {
  auto push = About<v1::PushRequest>(stream);
  push.set_writer(writer);
  push.set_number(number);
  push.set_skips_numbers(true);
  return push;
}

absl::StatusOr<v1::RowsTaken> Upload(Api& api, const Caller& caller,
                                     const std::multimap<std::string, std::string>& parameters,
                                     std::string body, const std::optional<Postmark>& postmark) {
  v1::CreateStreamRequest wanted;
  TableOptions options{.as_ticks = true};
  absl::Status status = ReadParameters(parameters, wanted, options);
  status.Update(api.limiter().CheckMemoryToParse(body.size()));
  if (!status.ok()) return status;
  const auto get_stream = [&] {
    return Ask<v1::Stream>(api, caller, "GetStream", About<v1::GetStreamRequest>(wanted.stream()));
  };
  absl::StatusOr<v1::Stream> stream = get_stream();
  if (!stream.ok() && !absl::IsNotFound(stream.status())) return stream.status();

  ReadFor(stream.value_or(v1::Stream()), wanted.config().settings(), options);
  const absl::StatusOr<std::unique_ptr<Table>> table = ParseTable(std::move(body), options);
  if (!table.ok()) return table.status();
  for (const std::string& name : (*table)->channels())
    wanted.mutable_config()->add_channels()->set_name(name);
  if (status = CheckHasTimes(**table, wanted.config().settings()); !status.ok()) return status;
  const absl::StatusOr<GatheredRows> rows = ReadAll(**table);
  if (!rows.ok()) return rows.status();

  if (!stream.ok()) stream = Ask<v1::Stream>(api, caller, "CreateStream", wanted);
  if (absl::IsAlreadyExists(stream.status())) stream = get_stream();
  if (!stream.ok()) return stream.status();
  if (status = CheckFits(wanted.config(), wanted.feed(), *stream); !status.ok()) return status;
  const absl::StatusOr<v1::Ack> ack =
      PushNewRows(api, caller, wanted.config(), *stream, rows->View(), postmark);
  if (!ack.ok()) return ack.status();

  v1::RowsTaken taken;
  *taken.mutable_ack() = *ack;
  taken.set_state(
      Ask<v1::StreamStatus>(api, caller, "GetStatus", About<v1::GetStatusRequest>(wanted.stream()))
          .value_or(v1::StreamStatus())
          .state());
  for (const std::string& note : (*table)->TakeNotes()) taken.add_notes(AsUtf8(note));
  return taken;
}

}  // namespace lockstep
