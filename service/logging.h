// The server's log, on standard error.
#pragma once

#include "lockstep/v1/server.pb.h"

namespace lockstep {

void StartLogging(v1::LogFormat format);

}  // namespace lockstep
