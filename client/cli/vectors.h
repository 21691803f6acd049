// What `test` and `plan` share.
#pragma once

#include <string>
#include <vector>

#include "client/cli/command.h"
#include "lockstep/v1/vector.pb.h"

namespace lockstep {

std::vector<Flag> SetClassFlags(v1::SetClass& sets);

// TEST_KIND_LOCAL_SUM gives "local-sum".
std::string TestName(v1::TestKind test);

}  // namespace lockstep
