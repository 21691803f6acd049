// What tests of the server have in common.
#pragma once

#include <absl/status/status.h>
#include <absl/strings/numbers.h>
#include <gmock/gmock.h>

#include <cstdlib>

namespace lockstep {

// Matches a Status or a StatusOr.
MATCHER_P2(Fails, code, text, "") {
  absl::Status status;
  if constexpr (requires { arg.status(); }) {
    status = arg.status();
  } else {
    status = arg;
  }
  *result_listener << status;
  return testing::Value(status.code(), code) && status.ToString().find(text) != std::string::npos;
}

// How many times to crash: a few, unless LOCKSTEP_CRASHES says otherwise.
inline int Crashes() {
  const char* given = std::getenv("LOCKSTEP_CRASHES");
  int count = 0;
  return given != nullptr && absl::SimpleAtoi(given, &count) ? count : 16;
}

}  // namespace lockstep
