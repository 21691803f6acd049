#include "client/cli/render/terminal.h"

#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <format>

#include "service/base/json.h"
#include "service/base/quoting.h"
#include "service/base/wording.h"

namespace lockstep::cli {
namespace {

bool progress_is_showing = false;

void Write(std::FILE* stream, const std::string& text) {
  if (progress_is_showing) std::fputs("\r\x1b[K", stderr);
  progress_is_showing = false;
  std::fwrite(text.data(), 1, text.size(), stream);
}

std::chrono::milliseconds ReportInterval(bool in_place) {
  return std::chrono::milliseconds(in_place ? 500 : 10'000);
}

}  // namespace

void PrintLine(std::string_view line) { Write(stdout, Printable(line) + '\n'); }

void PrintLines(const std::vector<std::string>& lines) {
  for (const std::string& line : lines) PrintLine(line);
}

void PrintJson(const google::protobuf::Message& message) { Write(stdout, ToJson(message) + '\n'); }

absl::Status FlushResults() {
  if (std::fflush(stdout) == 0 && std::ferror(stdout) == 0) return absl::OkStatus();
  return absl::ErrnoToStatus(errno != 0 ? errno : EIO, "cannot write the results");
}

void Tell(std::string_view message) { Write(stderr, "lockstep: " + Printable(message) + '\n'); }

Progress::Progress()
    : in_place_(isatty(STDERR_FILENO) == 1),
      next_report_(std::chrono::steady_clock::now() + ReportInterval(in_place_)) {}

Progress::~Progress() { Write(stderr, ""); }

void Progress::Update(uint64_t rows, std::optional<double> fraction) {
  const auto now = std::chrono::steady_clock::now();
  if (now < next_report_) return;
  next_report_ = now + ReportInterval(in_place_);
  std::string report = "lockstep: read " + Counted(rows, "row");
  if (fraction) report += std::format(" ({:.0f}%)", 100 * *fraction);
  Write(stderr, in_place_ ? report : report + '\n');
  progress_is_showing = in_place_;
}

}  // namespace lockstep::cli
