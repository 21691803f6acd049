// Takes a table's rows to a stream, as `lockstep send` and an upload over HTTP both do.
#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "lockstep/v1/service.pb.h"
#include "service/options/flag.h"
#include "service/tables/table_fit.h"
#include "service/tables/table_mark.h"

namespace lockstep {

// One stream, reached over gRPC or within the server. Its methods are called in this order.
class Destination {
 public:
  // The fields of a Batch that say what its columns are. They are empty for ticks.
  struct Columns {
    size_t width = 0;
    std::vector<std::string> channels;
    uint64_t layout = 0;
  };

  virtual ~Destination() = default;

  // A stream that exists keeps its own config.
  virtual absl::StatusOr<v1::Stream> GetOrCreate(const v1::StreamConfig& config,
                                                 const v1::FeedSettings& feed) = 0;
  virtual absl::StatusOr<v1::StreamStatus> GetStatus() = 0;
  virtual void Begin(const Columns& columns) = 0;
  // There may be no rows or ticks. `more` has the batch's other fields.
  virtual absl::Status PushRows(const Rows& rows, const v1::Batch& more) = 0;
  virtual absl::Status PushTicks(std::vector<v1::Tick> ticks, const v1::Batch& more) = 0;
};

// What the user has said of a table's rows.
struct SendingOptions {
  std::optional<bool> history;
  bool append = false;
};

std::vector<Flag> SendingFlags(SendingOptions& options);

// What its reader knows of them.
struct TableTraits {
  bool has_times = false;
  // Unlike a pipe, it has an end that is the present at the latest.
  bool is_whole = false;
  // Its first rows, which the stream has been sent before.
  uint64_t sent_rows = 0;
  // Whether old rows are sent too, for the stream to say if it has them.
  bool sends_old_rows = false;
  // Whether the destination takes rows of the table's own channels, whatever the stream's are.
  bool keeps_columns = false;
};

// Of the file at `path`. One without times is opened once more, and read as far as it was sent.
absl::StatusOr<TableTraits> TraitsOf(
    const std::string& path, const v1::StreamConfig& table, bool has_times,
    const v1::Stream& stream, const SendingOptions& options,
    std::function_ref<absl::StatusOr<std::unique_ptr<Table>>()> open);

class TableSender {
 public:
  // Creates the stream if it is absent, and fails if the table does not fit it. The destination and
  // `table` must outlive the result.
  static absl::StatusOr<TableSender> Open(Destination& destination, const v1::StreamConfig& table,
                                          const v1::FeedSettings& feed,
                                          const SendingOptions& options, const TableTraits& traits);

  const v1::Stream& stream() const { return stream_; }
  // Before any of the table's rows.
  const v1::StreamStatus& before() const { return before_; }
  // Whether each value goes as a tick, since the stream gathers its own rows.
  bool as_ticks() const { return stream_.feed().has_interval() && has_times_; }
  // How many rows to give Send at a time.
  size_t BatchRows(std::optional<uint64_t> wanted) const;

  absl::Status Send(const Rows& rows);
  // Ends the history, if the rows so far were that. Alarms that are still open then page.
  absl::Status CatchUp();
  // Those that it has left out itself, as old or as sent before.
  uint64_t skipped_rows() const { return skipped_rows_; }
  bool has_sent_history() const { return has_sent_history_; }

 private:
  TableSender(Destination& destination, const v1::StreamConfig& table, v1::Stream stream,
              v1::StreamStatus before, const SendingOptions& options, const TableTraits& traits);

  absl::Status Push(const Rows& rows, const v1::Batch& more);

  Destination& destination_;
  const v1::StreamConfig& table_;
  v1::Stream stream_;
  v1::StreamStatus before_;
  bool has_times_;
  bool keeps_columns_;
  bool is_followed_file_;
  std::optional<TableFit> fit_;
  TableMarker marker_;
  uint64_t sent_before_;
  Time skip_up_to_ = Time::min();
  // A batch that ends after so many of the table's rows is history.
  uint64_t history_after_ = UINT64_MAX;
  bool has_sent_history_ = false;
  uint64_t skipped_rows_ = 0;
};

}  // namespace lockstep
