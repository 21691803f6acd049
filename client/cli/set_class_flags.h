// The flags with which `test` and `plan` are given a class of sets.
#pragma once

#include <string>
#include <vector>

#include "client/cli/command.h"
#include "lockstep/v1/vector.pb.h"

namespace lockstep::cli {

std::vector<Flag> SetClassFlags(v1::SetClass& sets);

}  // namespace lockstep::cli
