#include "service/tables/verdict_file.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>

#include <format>

#include "service/base/errors.h"
#include "service/base/file.h"
#include "service/base/json.h"
#include "service/monitor/verdicts.h"

namespace lockstep {

absl::Status ReadVerdicts(const std::string& path, v1::StreamConfig& config) {
  const absl::StatusOr<std::string> text = ReadWholeFile(path);
  if (!text.ok()) return text.status();
  size_t number = 0;
  for (const auto line : absl::StrSplit(*text, '\n')) {
    ++number;
    if (absl::StripAsciiWhitespace(line).empty()) continue;
    const absl::Status status = FromJson(std::string(line), *config.add_verdicts());
    if (!status.ok()) return ErrorAt(std::format("{}: line {}", path, number), status);
  }
  const absl::Status status = CheckVerdicts(config);
  return status.ok() ? status : ErrorAt(path, status);
}

}  // namespace lockstep
