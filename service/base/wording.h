// Numbers and enum values in words.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace lockstep {

// "1 row", "2,500 rows".
std::string Counted(uint64_t count, std::string_view noun);

// With the fewest digits that read back the same. std::format would write 100000 as 1e+05.
std::string NumberText(double number);

// ("STATE_WARMING_UP", "STATE_") gives "warming up".
std::string Words(const std::string& enum_name, std::string_view prefix);

// The significant digits that show how far apart two numbers are: at least 5.
int DigitsToCompare(double one, double other);

// UTF-8 text cut to so many bytes, with "..." if any are lost.
std::string Shortened(std::string text, size_t bytes);

}  // namespace lockstep
