// `lockstep send` as the host of a source.
#pragma once

#include <absl/status/status.h>

#include "client/cpp/client.h"
#include "service/sources/declaration.h"

namespace lockstep::cli {

// Runs the source until it ends, and then says what it came to. One that follows waits so long
// for the server to take its rows.
absl::Status SendFromSource(const Client& client, Declaration declaration, Duration patience,
                            bool json);

}  // namespace lockstep::cli
