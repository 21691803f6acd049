#include "service/ingest/batch.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <bit>
#include <format>
#include <string>
#include <string_view>
#include <utility>

#include "service/base/invalid.h"
#include "service/base/quoting.h"
#include "service/base/time.h"
#include "service/base/wording.h"
#include "service/ingest/time_rules.h"

namespace lockstep {
namespace {

static_assert(std::endian::native == std::endian::little, "packed values are used in place");

// A string's storage is aligned for any number.
template <typename Value>
std::span<const Value> ValuesIn(const std::string& bytes) {
  return {reinterpret_cast<const Value*>(bytes.data()), bytes.size() / sizeof(Value)};
}

std::string WrongWidth(size_t values, size_t channels) {
  return std::format("it has {}, but the stream has {}", Counted(values, "value"),
                     Counted(channels, "channel"));
}

// The channel of each column, or nothing if the columns are already in the stream's order.
absl::StatusOr<std::vector<uint32_t>> MatchColumns(const v1::Batch& batch,
                                                   const v1::StreamConfig& config) {
  std::vector<uint32_t> channel_of_column;
  if (batch.channels().empty() ||
      std::ranges::equal(batch.channels(), config.channels(), {}, {}, &v1::Channel::name)) {
    return channel_of_column;
  }
  absl::flat_hash_map<std::string_view, uint32_t> index(config.channels_size());
  for (int i = 0; i < config.channels_size(); ++i) index.emplace(config.channels(i).name(), i);
  std::vector<bool> named(config.channels_size());
  for (const std::string& name : batch.channels()) {
    const auto found = index.find(name);
    if (found == index.end()) return Invalid("the stream has no channel {}", Quoted(name));
    if (named[found->second]) return Invalid("the batch names channel {} twice", Quoted(name));
    named[found->second] = true;
    channel_of_column.push_back(found->second);
  }
  for (int i = 0; i < config.channels_size(); ++i) {
    if (!named[i]) {
      return Invalid("the batch lacks channel {}; send NaN for a missing value",
                     Quoted(config.channels(i).name()));
    }
  }
  return channel_of_column;
}

}  // namespace

absl::Status CheckBatchSize(size_t rows, size_t width) {
  if (rows * width <= kMaxBatchValues) return absl::OkStatus();
  return absl::ResourceExhaustedError(
      std::format("the batch has {} rows, but the limit of {} values allows {} rows of {} channels",
                  rows, kMaxBatchValues, kMaxBatchValues / width, width));
}

absl::Status CheckPackedTicks(const v1::PackedTicks& ticks, size_t columns) {
  if (ticks.columns_size() != ticks.values_size() || ticks.times_size() != ticks.values_size())
    return Invalid("packed_ticks needs as many columns and times as values");
  if (!ticks.columns().empty() && std::ranges::max(ticks.columns()) >= columns)
    return Invalid("a tick's column must be less than {}", columns);
  return CheckBatchSize(ticks.values_size(), 1);
}

absl::StatusOr<CheckedBatch> CheckedBatch::Check(const v1::Batch& batch,
                                                 const v1::StreamConfig& config,
                                                 const StreamPosition& position, Time now) {
  const uint64_t first_row = batch.has_sequence() ? batch.sequence() : position.rows;
  if (first_row > position.rows) {
    return absl::OutOfRangeError(std::format(
        "sequence {} would leave a gap: the stream's next row is {}", first_row, position.rows));
  }
  if (batch.has_packed() && !batch.rows().empty()) {
    return Invalid("a batch has `rows` or `packed`, not both");
  }
  const auto columns = MatchColumns(batch, config);
  if (!columns.ok()) return columns.status();

  CheckedBatch checked(config.channels_size(), first_row);
  absl::Status status =
      batch.has_packed() ? checked.ReadPacked(batch.packed()) : checked.ReadTyped(batch);
  if (!status.ok()) return status;
  checked.skipped_ = std::min<uint64_t>(checked.count_, position.rows - first_row);
  status = checked.CheckTimesArePresent(config.settings(), position);
  status.Update(checked.CheckTimeOrder(position, batch.skip_old_rows(), now));
  if (!status.ok()) return status;

  checked.rows_ = Slice(checked.rows_, checked.width_, checked.skipped_);
  if (!columns->empty()) checked.Reorder(*columns);
  return checked;
}

absl::Status CheckedBatch::ReadPacked(const v1::PackedRows& packed) {
  if (packed.width() != width_) return RowError(0, WrongWidth(packed.width(), width_));
  const std::string& bytes = packed.has_floats() ? packed.floats() : packed.doubles();
  const size_t row_bytes = width_ * (packed.has_floats() ? sizeof(float) : sizeof(double));
  count_ = bytes.size() / row_bytes;
  if (const size_t rest = bytes.size() % row_bytes; rest != 0) {
    return RowError(count_, std::format("it is cut short at {} of {} bytes", rest, row_bytes));
  }
  if (!packed.times().empty() && std::cmp_not_equal(packed.times_size(), count_)) {
    return Invalid("the batch has {} but {}", Counted(count_, "row"),
                   Counted(packed.times_size(), "time"));
  }
  if (packed.has_floats()) {
    rows_.values = ValuesIn<float>(bytes);
  } else {
    rows_.values = ValuesIn<double>(bytes);
  }
  rows_.times = {packed.times().data(), static_cast<size_t>(packed.times_size())};
  return CheckBatchSize(count_, width_);
}

absl::Status CheckedBatch::ReadTyped(const v1::Batch& batch) {
  if (absl::Status status = CheckBatchSize(batch.rows_size(), width_); !status.ok()) return status;
  values_.reserve(batch.rows_size() * width_);
  for (const v1::Row& row : batch.rows()) {
    if (std::cmp_not_equal(row.values_size(), width_)) {
      return RowError(count_, WrongWidth(row.values_size(), width_));
    }
    if (row.has_time() != batch.rows(0).has_time()) {
      return RowError(count_, "either every row has a time or none has");
    }
    if (row.has_time()) {
      const std::optional<Time> time = ToTime(row.time());
      if (!time) return RowError(count_, "its time is not a valid one between 1678 and 2261");
      times_.push_back(ToNanos(*time));
    }
    values_.insert(values_.end(), row.values().begin(), row.values().end());
    ++count_;
  }
  rows_ = {std::span<const double>(values_), times_};
  return absl::OkStatus();
}

absl::Status CheckedBatch::CheckTimesArePresent(const v1::Settings& settings,
                                                const StreamPosition& position) const {
  if (count_ == 0) return absl::OkStatus();
  if (!rows_.times.empty()) {
    if (position.rows == 0 || position.last_time) return absl::OkStatus();
    return RowError(0, "it has a time, but the stream's rows have none");
  }
  if (position.last_time) return RowError(0, "it has no time, but the stream's rows have times");
  if (const auto setting = SettingThatNeedsTimes(settings)) {
    return RowError(0, std::format("it has no time, but {} is a duration", *setting));
  }
  return absl::OkStatus();
}

absl::Status CheckedBatch::CheckTimeOrder(const StreamPosition& position, bool may_be_old,
                                          Time now) const {
  std::optional<Time> previous;
  if (skipped_ == 0 && !may_be_old && !rows_.times.empty())
    previous = position.Before(FromNanos(rows_.times[0]));
  for (size_t row = 0; row < rows_.times.size(); ++row) {
    const Time time = FromNanos(rows_.times[row]);
    const auto error = [&](std::string_view fault, Time other) {
      return RowError(row,
                      std::format("its time {} {} {}", TimeText(time), fault, TimeText(other)));
    };
    switch (CheckTime(time, previous, now)) {
      case TimeFault::kNone:
        break;
      case TimeFault::kRepeats:
        return error("repeats the previous row's", time);
      case TimeFault::kRunsBackwards:
        return error("runs backwards from", previous.value_or(Time()));
      case TimeFault::kFarInFuture:
        return error("is far in the future; the server's clock says", now);
    }
    // New rows under old numbers, as from a second writer, must not be skipped in silence.
    if (row < skipped_ && position.last_time) {
      const bool is_last = first_row_ + row + 1 == position.rows;
      if (is_last ? time != *position.last_time : time >= *position.last_time) {
        return error("shows that it is no retry; the stream has that row number and ends at",
                     *position.last_time);
      }
    }
    previous = time;
  }
  return absl::OkStatus();
}

void CheckedBatch::Reorder(const std::vector<uint32_t>& channel_of_column) {
  std::vector<double> ordered(new_rows() * width_);
  std::visit(
      [&](auto values) {
        for (size_t start = 0; start < values.size(); start += width_) {
          for (size_t column = 0; column < width_; ++column) {
            ordered[start + channel_of_column[column]] = values[start + column];
          }
        }
      },
      rows_.values);
  values_ = std::move(ordered);
  rows_.values = std::span<const double>(values_);
}

absl::Status CheckedBatch::RowError(size_t row, std::string_view cause) const {
  return Invalid("row {} of the batch (row {} of the stream): {}", row, first_row_ + row, cause);
}

}  // namespace lockstep
