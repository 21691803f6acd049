// Counts and enum values in words.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace lockstep {

// "1 row", "2,500 rows".
std::string Counted(uint64_t count, std::string_view noun);

// ("STATE_WARMING_UP", "STATE_") gives "warming up".
std::string Words(const std::string& enum_name, std::string_view prefix);

}  // namespace lockstep
