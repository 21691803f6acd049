// The streams that the config file declares.
#pragma once

#include "service/server/api.h"

namespace lockstep {

// Creates the stream, or gives it the declared settings and channels. Other channels stay. It waits
// for the stream.
absl::Status Declare(Api& api, const v1::CreateStreamRequest& declared);

}  // namespace lockstep
