// Works out what a stream would be after an UpdateStream request.
#pragma once

#include <absl/status/statusor.h>

#include "lockstep/v1/service.pb.h"
#include "service/ingest/batch.h"

namespace lockstep {

// The result is checked and has its defaults filled in.
absl::StatusOr<v1::Stream> UpdatedStream(const v1::Stream& current, const StreamPosition& position,
                                         const v1::UpdateStreamRequest& request);

}  // namespace lockstep
