// A scan that judged few rows must not pass for one that found nothing.
#pragma once

#include "service/monitor/monitor.h"

namespace lockstep::cli {

// Tells nothing if the monitor judged enough.
void TellHowLittleWasJudged(const Monitor& monitor);

}  // namespace lockstep::cli
