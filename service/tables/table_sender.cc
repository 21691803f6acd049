#include "service/tables/table_sender.h"

#include <cmath>
#include <utility>
#include <variant>

#include "service/base/time.h"

namespace lockstep {
namespace {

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

absl::StatusOr<TableSender> TableSender::Open(Destination& destination,
                                              const v1::StreamConfig& table,
                                              const v1::FeedSettings& feed, bool has_times) {
  absl::StatusOr<v1::Stream> stream = destination.GetOrCreate(table, feed);
  if (!stream.ok()) return stream.status();
  if (absl::Status status = CheckFits(table, feed, *stream); !status.ok()) return status;
  absl::StatusOr<v1::StreamStatus> before = destination.GetStatus();
  if (!before.ok()) return before.status();
  return TableSender(destination, table, *std::move(stream), *std::move(before), has_times);
}

TableSender::TableSender(Destination& destination, const v1::StreamConfig& table, v1::Stream stream,
                         v1::StreamStatus before, bool has_times)
    : destination_(destination),
      table_(table),
      stream_(std::move(stream)),
      before_(std::move(before)) {
  if (stream_.feed().has_interval() && has_times) {
    destination_.Begin({});
  } else {
    fit_.emplace(table_, stream_, before_);
    destination_.Begin({fit_->width(), fit_->channels(), stream_.layout()});
  }
}

absl::Status TableSender::Send(const Rows& rows) {
  return fit_ ? destination_.PushRows(fit_->NewRows(rows))
              : destination_.PushTicks(TicksOf(rows, table_));
}

}  // namespace lockstep
