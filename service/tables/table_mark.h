// Knows a table again by its content, so that rows without times are not sent twice.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "lockstep/v1/service.pb.h"
#include "service/base/rows.h"
#include "service/tables/table.h"

namespace lockstep {

// 1 MB of doubles, the size that gRPC carries fastest.
inline constexpr size_t kDefaultBatchValues = 128 << 10;

// The mark does not depend on how the rows are cut into batches.
class TableMarker {
 public:
  explicit TableMarker(const v1::StreamConfig& table);

  void Add(const Rows& rows);
  const v1::TableMark& mark() const { return mark_; }
  // False while a live feed could well send the same rows again, as an idle sensor does.
  bool is_distinctive() const;

 private:
  size_t channels_;
  v1::TableMark mark_;
  uint32_t last_row_ = 0;  // its checksum
  int changes_ = 0;
};

// Finds how many of a table's first rows a stream has been sent before.
class SentRows {
 public:
  SentRows(const v1::StreamConfig& table, const v1::Stream& stream);

  // Takes the table's rows in order. Returns whether it needs more.
  bool Add(Rows rows);
  // Reads as many as it needs. An error is met again, and reported, when the rows are sent.
  void Read(Table& table);
  uint64_t count() const;

 private:
  size_t channels_;
  std::vector<v1::TableMark> known_;
  TableMarker marker_;
};

}  // namespace lockstep
