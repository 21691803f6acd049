#include "service/base/invalid.h"

namespace lockstep {

absl::Status InvalidWith(std::string_view format, std::format_args args) {
  return absl::InvalidArgumentError(std::vformat(format, args));
}

}  // namespace lockstep
