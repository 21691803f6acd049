// Makes streams what the config file declares.
#pragma once

#include "service/server/api.h"

namespace lockstep {

// Gives each stream that it covers the declared settings and channels. Other channels stay. One
// that lists channels is created if it is absent. It waits for the streams, and logs what fails.
void Declare(Api& api, const Declaration& declared);

// Fails if a stream of its name exists, and cannot be given those settings.
absl::Status CheckDeclared(Api& api, const Declaration& declared);

// Whoever creates a declared stream gets the declared settings for those that they leave out.
void FillIn(const Declaration& declared, v1::CreateStreamRequest& request);

}  // namespace lockstep
