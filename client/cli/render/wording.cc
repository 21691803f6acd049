#include "client/cli/render/wording.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <utility>

#include "service/base/wording.h"

namespace lockstep::cli {

std::string Field(std::string_view label, std::string_view value) {
  return std::format("  {:<12} {}", label, value);
}

std::string LengthText(double seconds) {
  using Unit = std::pair<double, std::string_view>;
  Unit unit = {1, "second"};
  for (const Unit& longer : {Unit{60, "minute"}, {3600, "hour"}, {86'400, "day"}}) {
    if (seconds >= longer.first) unit = longer;
  }
  const double count = seconds / unit.first;
  const std::string number =
      count < 100 ? std::format("{:.3g}", count) : std::format("{:.0f}", count);
  return std::format("{} {}{}", number, unit.second, number == "1" ? "" : "s");
}

std::string TestName(v1::TestKind test) {
  std::string name = Words(v1::TestKind_Name(test), "TEST_KIND_");
  std::ranges::replace(name, ' ', '-');
  return name;
}

}  // namespace lockstep::cli
