#include "client/cli/render/scores.h"

#include <cerrno>
#include <format>
#include <utility>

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

ScoreWriter::ScoreWriter(const std::string& path, const Monitor& monitor,
                         std::vector<float> head_start, bool has_times, bool shares)
    : path_(path), monitor_(monitor), head_start_(std::move(head_start)), shares_(shares) {
  std::string header = has_times ? "row,time,rarity" : "row,rarity";
  if (shares_) {
    for (const v1::Channel& channel : monitor_.config().channels())
      header += "," + ShareHeading(channel.name());
  }
  if (path_ != "-") file_.open(path);
  Write(header);
}

absl::Status ScoreWriter::Add(const Rows& rows) {
  const size_t count = CountRows(rows, monitor_.config().channels_size());
  size_t fresh = 0;
  for (size_t i = 0; i < count; ++i, ++rows_) {
    std::string line = std::to_string(rows_);
    if (!rows.times.empty()) line += "," + TimeText(FromNanos(rows.times[i]));
    line += std::format(
        ",{:.3f}", rows_ < head_start_.size() ? head_start_[rows_] : monitor_.rarities()[fresh++]);
    if (shares_) {
      const v1::Decisions decisions = monitor_.Decisions();
      for (const v1::Decision& channel : decisions.channels())
        line += std::format(",{:.3f}", channel.rarity());
    }
    Write(line);
  }
  return Flush();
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
