// Matches the `columns` of a batch with a stream's channels.
#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/status/status.h>

#include <cstdint>
#include <string>
#include <vector>

#include "service/streams/stream_state.h"

namespace lockstep {

// For one stream. Its methods are called in this order for each batch.
class ColumnMatcher {
 public:
  struct Changes {
    v1::UpdateStreamRequest retirement;
    v1::UpdateStreamRequest additions;
  };

  static absl::Status Check(const v1::Batch& batch);
  Changes Match(const v1::Batch& batch, const StreamState& state);
  // Makes it a batch of the stream's layout, without the columns that the stream still lacks.
  absl::Status Rewrite(v1::Batch& batch, const StreamState& state);

 private:
  static constexpr int kAbsent = -1;

  void FindPlaces(const v1::Batch& batch, const StreamState& state);
  v1::UpdateStreamRequest Retirement(const std::vector<bool>& has_value,
                                     const StreamState& state) const;

  uint64_t layout_ = 0;
  absl::flat_hash_map<std::string, int> by_name_;
  std::vector<int> places_;  // of the batch's columns
  // The stream's rows, when it last looked for channels to retire.
  uint64_t rows_ = 0;
};

}  // namespace lockstep
