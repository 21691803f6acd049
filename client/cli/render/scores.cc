#include "client/cli/render/scores.h"

#include <cerrno>
#include <format>

#include "client/cli/render/spreadsheet.h"
#include "client/cli/render/terminal.h"
#include "service/base/quoting.h"
#include "service/base/time.h"

namespace lockstep::cli {
namespace {

std::string ShareHeading(const std::string& channel) {
  const bool taken = channel == "row" || channel == "time" || channel == "rarity";
  return CsvCell(Printable(taken ? channel + " (channel)" : channel));
}

}  // namespace

ScoreWriter::ScoreWriter(const std::string& path, bool has_times, const Monitor* shares)
    : path_(path), shares_(shares) {
  std::string header = has_times ? "row,time,rarity" : "row,rarity";
  if (shares_ != nullptr) {
    for (const v1::Channel& channel : shares_->config().channels())
      header += "," + ShareHeading(channel.name());
  }
  if (path_ != "-") file_.open(path);
  Write(header);
}

void ScoreWriter::Add(std::span<const float> rarities, std::span<const int64_t> times) {
  for (size_t i = 0; i < rarities.size(); ++i) {
    std::string line = std::to_string(rows_++);
    if (!times.empty()) line += "," + TimeText(FromNanos(times[i]));
    line += std::format(",{:.3f}", rarities[i]);
    if (shares_ != nullptr) {
      const v1::Decisions decisions = shares_->Decisions();
      for (const v1::Decision& channel : decisions.channels())
        line += std::format(",{:.3f}", channel.rarity());
    }
    Write(line);
  }
}

absl::Status ScoreWriter::Flush() {
  if (path_ == "-") return FlushResults();
  if (file_.flush()) return absl::OkStatus();
  return absl::ErrnoToStatus(errno != 0 ? errno : EIO, "cannot write " + path_);
}

void ScoreWriter::Write(const std::string& line) {
  if (path_ == "-") return PrintLine(line);
  file_ << line << '\n';
}

}  // namespace lockstep::cli
