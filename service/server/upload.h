// Rows that come over HTTP as a table, as `lockstep send` would send them.
#pragma once

#include <absl/status/statusor.h>

#include <map>
#include <optional>
#include <string>

#include "service/server/api.h"

namespace lockstep {

// Who wrote a table that nobody waits on, as in PushRequest. Its numbers may skip.
struct WriterSequence {
  uint64_t writer;
  uint64_t number;

  v1::PushRequest Request(const std::string& stream) const;
};

// The parameters are `stream` and the flags of `lockstep send`. It waits for the stream. A table
// that is refused changes nothing, but for one with rows that come too late: that fails with
// OUT_OF_RANGE once its other rows are taken.
absl::StatusOr<v1::RowsTaken> Upload(Api& api, const Caller& caller,
                                     const std::multimap<std::string, std::string>& parameters,
                                     std::string body,
                                     const std::optional<WriterSequence>& sequence = {});

}  // namespace lockstep
