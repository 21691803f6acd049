// Takes a table's rows to a stream, as `lockstep send` and an upload over HTTP both do.
#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "lockstep/v1/service.pb.h"
#include "service/tables/table_fit.h"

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
  // There may be no rows.
  virtual absl::Status PushRows(const Rows& rows) = 0;
  virtual absl::Status PushTicks(std::vector<v1::Tick> ticks) = 0;
};

class TableSender {
 public:
  // Creates the stream if it is absent, and fails if the table does not fit it. The destination and
  // `table` must outlive the result.
  static absl::StatusOr<TableSender> Open(Destination& destination, const v1::StreamConfig& table,
                                          const v1::FeedSettings& feed, bool has_times);

  const v1::Stream& stream() const { return stream_; }
  // Before any of the table's rows.
  const v1::StreamStatus& before() const { return before_; }
  // Whether each value goes as a tick, since the stream gathers its own rows.
  bool as_ticks() const { return !fit_; }

  // Rows that are not later than the stream's last are left out, and counted.
  absl::Status Send(const Rows& rows);
  uint64_t skipped_rows() const { return fit_ ? fit_->skipped_rows() : 0; }

 private:
  TableSender(Destination& destination, const v1::StreamConfig& table, v1::Stream stream,
              v1::StreamStatus before, bool has_times);

  Destination& destination_;
  const v1::StreamConfig& table_;
  v1::Stream stream_;
  v1::StreamStatus before_;
  std::optional<TableFit> fit_;
};

}  // namespace lockstep
