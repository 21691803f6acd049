// `lockstep send` as the host of a source.
#pragma once

#include <absl/status/status.h>

#include "client/cpp/client.h"
#include "service/sources/declaration.h"

namespace lockstep::cli {

// Runs the source until it ends, and then says what it came to.
absl::Status SendFromSource(const Client& client, Declaration declaration, bool json);

}  // namespace lockstep::cli
