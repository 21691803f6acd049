// One alarm in plain words and numbers.
#pragma once

#include <string>
#include <vector>

#include "lockstep/v1/alarm.pb.h"
#include "lockstep/v1/config.pb.h"

namespace lockstep::cli {

std::vector<std::string> Explain(const v1::Alarm& alarm, const v1::StreamConfig& config);

}  // namespace lockstep::cli
