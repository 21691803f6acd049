// Checks a batch whole and turns it into the rows that a Monitor takes.
#pragma once

#include <absl/status/statusor.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "lockstep/v1/batch.pb.h"
#include "lockstep/v1/config.pb.h"
#include "service/base/rows.h"
#include "service/base/time.h"
#include "service/ingest/time_rules.h"

namespace lockstep {

inline constexpr size_t kMaxBatchValues = size_t{1} << 22;

absl::Status CheckBatchSize(size_t rows, size_t width);

inline size_t CountTicks(const v1::Batch& batch) {
  return batch.ticks_size() + batch.packed_ticks().values_size();
}
// Fails if its lists differ in length, or if a tick is in none of so many columns.
absl::Status CheckPackedTicks(const v1::PackedTicks& ticks, size_t columns);

// Packed rows in the stream's own order are not copied, so the batch must outlive this.
class CheckedBatch {
 public:
  // `now` is the wall clock. An error names the row and the cause.
  static absl::StatusOr<CheckedBatch> Check(const v1::Batch& batch, const v1::StreamConfig& config,
                                            const StreamPosition& position, Time now);

  CheckedBatch(CheckedBatch&&) = default;

  // The rows whose numbers the stream does not have yet, in the order of its channels. With
  // `skip_old_rows`, their times are yet to be compared with its last.
  const Rows& rows() const { return rows_; }
  size_t new_rows() const { return count_ - skipped_; }
  size_t skipped_rows() const { return skipped_; }

 private:
  CheckedBatch(size_t width, uint64_t first_row) : width_(width), first_row_(first_row) {}

  absl::Status ReadPacked(const v1::PackedRows& packed);
  absl::Status ReadTyped(const v1::Batch& batch);
  absl::Status CheckTimesArePresent(const v1::Settings& settings,
                                    const StreamPosition& position) const;
  absl::Status CheckTimeOrder(const StreamPosition& position, bool may_be_old, Time now) const;
  void Reorder(const std::vector<uint32_t>& channel_of_column);
  absl::Status RowError(size_t row, std::string_view cause) const;

  size_t width_;
  uint64_t first_row_;
  size_t count_ = 0;
  size_t skipped_ = 0;
  Rows rows_;
  // What rows_ points to when it cannot point into the batch.
  std::vector<double> values_;
  std::vector<int64_t> times_;
};

}  // namespace lockstep
