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

// The parameters are `stream` and the flags of `lockstep send`. The table is taken whole or not at
// all. It waits for the stream. With a `sequence`, a table that has no new row fails
// with OUT_OF_RANGE, since no one would read the count.
absl::StatusOr<v1::RowsTaken> Upload(Api& api, const Caller& caller,
                                     const std::multimap<std::string, std::string>& parameters,
                                     std::string body,
                                     const std::optional<WriterSequence>& sequence = {});

}  // namespace lockstep
