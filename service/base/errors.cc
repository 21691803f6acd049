#include "service/base/errors.h"

#include <format>
#include <string>

namespace lockstep {

absl::Status ErrorAt(std::string_view place, const absl::Status& error) {
  return {error.code(), std::format("{}: {}", place, std::string(error.message()))};
}

absl::Status TooShort(std::string_view message) {
  return absl::OutOfRangeError(std::string(message));
}
bool IsTooShort(const absl::Status& error) { return absl::IsOutOfRange(error); }

}  // namespace lockstep
