#include "client/cli/input/known_events.h"

#include <absl/strings/match.h>
#include <absl/strings/numbers.h>

#include <algorithm>
#include <format>

#include "service/base/errors.h"
#include "service/base/invalid.h"
#include "service/base/quoting.h"
#include "service/tables/csv/records.h"
#include "service/tables/filters.h"
#include "service/tables/time_reader.h"

namespace lockstep::cli {
namespace {

// What an event without an end is given.
constexpr uint64_t kUsualEventRows = 100;

struct EventColumns {
  size_t start = 0;
  size_t end = 1;
  uint64_t header_line = 0;
};

EventColumns FindEventColumns(const Sample& sample) {
  for (const TextRecord& record : sample.records) {
    const auto column = [&record](const char* name) -> size_t {
      const auto is_it = [name](const std::string& cell) {
        return absl::EqualsIgnoreCase(cell, name);
      };
      return std::ranges::find_if(record.cells, is_it) - record.cells.begin();
    };
    if (column("start") < record.cells.size()) return {column("start"), column("end"), record.line};
  }
  return {};
}

std::optional<DateOrder> DateOrderOf(const Sample& sample, size_t column) {
  DateOrderPoll poll;
  for (const TextRecord& record : sample.records) {
    if (column < record.cells.size()) poll.Add(record.cells[column]);
  }
  return poll.Winner();
}

// The first row at or after a start, or the last at or before an end.
absl::StatusOr<uint64_t> RowAt(std::string_view cell, bool is_end, std::optional<DateOrder> order,
                               const std::string& zone, std::span<const int64_t> times) {
  uint32_t row = 0;
  const bool is_row = absl::SimpleAtoi(std::string(cell), &row);
  if (is_row && (times.empty() || row < times.size())) return row;
  if (times.empty()) return Invalid("the rows have no times, and {} is no row", Excerpt(cell));
  if (!order && ParseWrittenTime(cell))
    return Invalid("{} may have the day or the month first; give --date-order", Excerpt(cell));
  const absl::StatusOr<Time> time =
      TimeReader({.date_order = order.value_or(DateOrder::kYearFirst), .timezone = zone})
          .Read(cell);
  if (!time.ok()) return time.status();
  // A bare date ends with its day.
  const Time end = cell.contains(':') ? *time + 1ns : *time + 24h;
  const uint64_t found =
      std::ranges::lower_bound(times, ToNanos(is_end ? end : *time)) - times.begin();
  return is_end ? std::max<uint64_t>(found, 1) - 1 : found;
}

}  // namespace

absl::StatusOr<std::vector<KnownEvent>> ReadKnownEvents(const std::string& path,
                                                        const TableOptions& options,
                                                        std::span<const int64_t> times) {
  absl::StatusOr<Input> input = Input::Open(path);
  if (!input.ok()) return input.status();
  if (absl::Status status = DecodeText(*input, options.encoding); !status.ok()) return status;
  const absl::StatusOr<Sample> sample = PeekSample(*input, std::nullopt);
  if (!sample.ok()) return sample.status();
  const EventColumns columns = FindEventColumns(*sample);
  const std::optional<DateOrder> order =
      DateOrderOf(*sample, columns.start).or_else([&] { return options.date_order; });

  std::vector<KnownEvent> events;
  RecordReader records(*input, sample->dialect);
  while (records.Next()) {
    if (records.line() <= columns.header_line) continue;
    const auto cell = [&](size_t i) {
      return i < records.cells().size() ? records.cells()[i] : "";
    };
    const auto first = RowAt(cell(columns.start), false, order, options.timezone, times);
    const auto last = cell(columns.end).empty()
                          ? first.value_or(0) + kUsualEventRows - 1
                          : RowAt(cell(columns.end), true, order, options.timezone, times);
    if (!first.ok() || !last.ok()) {
      return ErrorAt(std::format("line {}, under the columns start and end", records.line()),
                     first.ok() ? last.status() : first.status());
    }
    events.push_back({*first, std::max(*first, *last)});
  }
  if (!records.status().ok()) return records.status();
  return events;
}

}  // namespace lockstep::cli
