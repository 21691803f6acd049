#include "service/tables/table_sender.h"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <utility>
#include <variant>

#include "service/base/time.h"
#include "service/ingest/batch.h"

namespace lockstep {
namespace {

// No more than the default warm-up, so more likely the start of a feed than its past.
constexpr uint64_t kFewRows = 250;
// A tick takes about four times the room of a value.
constexpr size_t kDefaultBatchTicks = kDefaultBatchValues / 4;

std::vector<v1::Tick> TicksOf(const Rows& rows, const v1::StreamConfig& table) {
  const size_t width = table.channels_size();
  std::vector<v1::Tick> ticks;
  std::visit(
      [&](auto values) {
        for (size_t i = 0; i < values.size(); ++i) {
          if (std::isnan(values[i])) continue;
          v1::Tick& tick = ticks.emplace_back();
          tick.set_channel(table.channels(static_cast<int>(i % width)).name());
          *tick.mutable_time() = ToTimestamp(FromNanos(rows.times[i / width]));
          tick.set_value(values[i]);
        }
      },
      rows.values);
  return ticks;
}

}  // namespace

std::vector<Flag> SendingFlags(SendingOptions& options) {
  return {
      {"--history", "on|off",
       "Whether the rows are past, so that only an alarm that is open at their end pages. "
       "Default: their times say; without times, on for a stream's first file of over 250 rows.",
       [&options](const std::string& text) {
         const absl::StatusOr<size_t> choice = ParseChoice(text, {"off", "on"});
         if (choice.ok()) options.history = *choice == 1;
         return choice.status();
       }},
      SwitchFlag("--append", "Send rows without times even if they were sent before.",
                 options.append)};
}

absl::StatusOr<TableTraits> TraitsOf(
    const std::string& path, const v1::StreamConfig& table, bool has_times,
    const v1::Stream& stream, const SendingOptions& options,
    std::function_ref<absl::StatusOr<std::unique_ptr<Table>>()> open) {
  std::error_code unknown;
  TableTraits traits{.has_times = has_times,
                     .is_whole = path != "-" && std::filesystem::is_regular_file(path, unknown)};
  if (has_times || !traits.is_whole || options.append || stream.tables().empty()) return traits;
  const absl::StatusOr<std::unique_ptr<Table>> again = open();
  if (!again.ok()) return again.status();
  SentRows sent(table, stream);
  sent.Read(**again);
  traits.sent_rows = sent.count();
  return traits;
}

absl::StatusOr<TableSender> TableSender::Open(Destination& destination,
                                              const v1::StreamConfig& table,
                                              const v1::FeedSettings& feed,
                                              const SendingOptions& options,
                                              const TableTraits& traits) {
  absl::StatusOr<v1::Stream> stream = destination.GetOrCreate(table, feed);
  if (!stream.ok()) return stream.status();
  if (!traits.keeps_columns) {
    if (absl::Status status = CheckFits(table, feed, *stream); !status.ok()) return status;
  }
  absl::StatusOr<v1::StreamStatus> before = destination.GetStatus();
  if (!before.ok()) return before.status();
  return TableSender(destination, table, *std::move(stream), *std::move(before), options, traits);
}

TableSender::TableSender(Destination& destination, const v1::StreamConfig& table, v1::Stream stream,
                         v1::StreamStatus before, const SendingOptions& options,
                         const TableTraits& traits)
    : destination_(destination),
      table_(table),
      stream_(std::move(stream)),
      before_(std::move(before)),
      has_times_(traits.has_times),
      keeps_columns_(traits.keeps_columns),
      is_followed_file_(traits.keeps_columns && traits.is_whole),
      marker_(table),
      sent_before_(options.append ? 0 : traits.sent_rows) {
  const bool was_cut_short =
      sent_before_ > 0 && before_.feed().phase() == v1::FeedStatus::PHASE_HISTORY;
  if (!traits.has_times && traits.is_whole && (before_.rows() == 0 || was_cut_short))
    history_after_ = kFewRows;
  if (options.history) history_after_ = *options.history ? 0 : UINT64_MAX;
  if (as_ticks() && !keeps_columns_) {
    destination_.Begin({});
    return;
  }
  if (before_.has_last_time() && !traits.sends_old_rows) {
    const auto& last =
        before_.feed().has_resume_time() ? before_.feed().resume_time() : before_.last_time();
    skip_up_to_ = ToTime(last).value_or(Time::min());
  }
  if (keeps_columns_) return;
  fit_.emplace(table_, stream_);
  destination_.Begin({fit_->width(), fit_->channels(), stream_.layout()});
}

size_t TableSender::BatchRows(std::optional<uint64_t> wanted) const {
  const size_t width = std::max(stream_.config().channels_size(), table_.channels_size());
  if (as_ticks()) {
    const size_t most = std::max<size_t>(1, kDefaultBatchTicks / width);
    return std::min(wanted.value_or(most), most);
  }
  // A row's time takes as much room as a value.
  return std::clamp<size_t>(wanted.value_or(kDefaultBatchValues / width), 1,
                            kMaxBatchValues / (width + 1));
}

absl::Status TableSender::Send(const Rows& rows) {
  const size_t channels = table_.channels_size();
  const size_t count = CountRows(rows, channels);
  const size_t old = std::max<size_t>(
      std::min<uint64_t>(count, sent_before_ - std::min(sent_before_, marker_.mark().rows())),
      std::ranges::upper_bound(rows.times, ToNanos(skip_up_to_)) - rows.times.begin());
  marker_.Add(rows);
  skipped_rows_ += old;
  if (old == count) return absl::OkStatus();
  v1::Batch more;
  more.set_skip_old_rows(!rows.times.empty() && !as_ticks());
  more.set_history(marker_.mark().rows() > history_after_);
  if (marker_.is_distinctive() || is_followed_file_) *more.mutable_table() = marker_.mark();
  has_sent_history_ |= more.history();
  return Push(Slice(rows, channels, old), more);
}

absl::Status TableSender::CatchUp() {
  if (std::exchange(history_after_, UINT64_MAX) >= marker_.mark().rows()) return absl::OkStatus();
  return Push({}, {});
}

absl::Status TableSender::Push(const Rows& rows, const v1::Batch& more) {
  if (keeps_columns_) return destination_.PushRows(rows, more);
  return fit_ ? destination_.PushRows(fit_->Widened(rows), more)
              : destination_.PushTicks(TicksOf(rows, table_), more);
}

}  // namespace lockstep
