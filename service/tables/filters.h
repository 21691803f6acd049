// What stands between a file's bytes and its text. Call these before the first Skip or Read.
#pragma once

#include <absl/status/status.h>

#include <string>
#include <string_view>

#include "service/tables/input.h"

namespace lockstep {

inline constexpr std::string_view kGzipSignature = "\x1f\x8b";

void Gunzip(Input& input);

// Makes the input UTF-8, from the named encoding or the one that its byte-order mark states.
absl::Status DecodeText(Input& input, std::string encoding);

}  // namespace lockstep
