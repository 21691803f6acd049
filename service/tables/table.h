// Reads a file of rows by channels, as a stream.
#pragma once

#include <absl/status/statusor.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "service/base/rows.h"
#include "service/base/time.h"
#include "service/monitor/config.h"
#include "service/tables/preview.h"

namespace lockstep {

enum class DateOrder { kDayFirst, kMonthFirst, kYearFirst };
enum class TimeUnit { kSeconds, kMilliseconds, kMicroseconds, kNanoseconds, kSpreadsheetDays };

// What the user has said about a file. Whatever is left unset is worked out from the file.
struct TableOptions {
  std::string encoding;
  std::optional<char> separator;
  std::optional<char> decimal_mark;
  // Counted from 1; 0 means that there is no header.
  std::optional<uint64_t> header_line;
  // A column's name, or "none".
  std::string time_column;
  std::optional<DateOrder> date_order;
  std::optional<TimeUnit> time_unit;
  // A zone that has passed CompleteConfig.
  std::string timezone;
  std::vector<std::string> missing_spellings;
  std::vector<std::string> ignored_columns;
  // In long form, the columns that name a row's channel; or only "none".
  std::vector<std::string> name_columns;
  // If positive: the time that each row covers, of which it holds each channel's last value.
  Duration interval{};
  // The rows go on as ticks to a stream with that interval, so a wide table need not be gathered.
  bool as_ticks = false;
  // Those of the stream that the rows will join.
  std::vector<std::string> known_channels;
  // Whether to keep reading as the file grows.
  bool follow = false;
  // So many lines of it are passed over.
  uint64_t skipped_lines = 0;
  // Ends the wait for a followed file's first row.
  std::stop_token stop;
  // Used only while the table is being opened, and not with `follow`.
  Preview* preview = nullptr;
};

// Not thread-safe.
class Table {
 public:
  virtual ~Table() = default;

  // Distinct names, in the order of each row's values.
  virtual const std::vector<std::string>& channels() const = 0;
  // Whether Next may add channels at the end of those, as in long form when it is followed.
  virtual bool gains_channels() const { return false; }
  virtual bool has_times() const = 0;

  // Up to `max_rows` rows, oldest first, valid until the next call; nothing at the end of the file.
  // Give the same `max_rows` each time.
  virtual absl::StatusOr<std::optional<Rows>> Next(size_t max_rows) = 0;

  // Whether Next may give more after it has given nothing.
  virtual bool growing() const { return false; }

  // Once a followed file has stopped growing at another header: the lines before that, or 0 if the
  // file has been replaced.
  virtual uint64_t lines_before_header() const { return 0; }

  // From 0 to 1; nothing if the size of the input is unknown.
  virtual std::optional<double> FractionRead() const = 0;

  // Of those read so far, the rows that were skipped for a time far out of order or in the future.
  virtual uint64_t mistimed_rows() const { return 0; }

  // What the user should know about how the file was read. Each note is returned once: those on
  // the layout from the start, and counts of skipped rows after the last row.
  virtual std::vector<std::string> TakeNotes() { return {}; }
};

// The content decides the format, whatever the file is called. "-" is standard input.
absl::StatusOr<std::unique_ptr<Table>> OpenTable(const std::string& path,
                                                 const TableOptions& options);

// A CSV or JSON table in memory.
absl::StatusOr<std::unique_ptr<Table>> ParseTable(std::string text, const TableOptions& options);

}  // namespace lockstep
