// Percent-encoding.
#pragma once

#include <map>
#include <string>
#include <string_view>

namespace lockstep {

// As JavaScript's encodeURIComponent. NATS subjects and published links depend on every byte.
std::string UrlEncoded(std::string_view text);
// It also takes JavaScript's %uXXXX. A % that begins no escape stands for itself.
std::string UrlDecoded(std::string_view text);

// The parameters after the ? of a request's target. One that is repeated exactly counts once.
std::multimap<std::string, std::string> QueryParameters(std::string_view target);

}  // namespace lockstep
