// The rarity of every row of a scan, as CSV.
#pragma once

#include <absl/status/status.h>

#include <cstdint>
#include <fstream>
#include <string>
#include <vector>

#include "service/monitor/monitor.h"

namespace lockstep::cli {

class ScoreWriter {
 public:
  // Writes the header. The path - is standard output. `head_start` holds the rarities of the rows
  // that the monitor has had already. With `shares`, rows must come one at a time.
  ScoreWriter(const std::string& path, const Monitor& monitor, std::vector<float> head_start,
              bool has_times, bool shares);

  // The file's next rows, once the monitor has been given those after the head start.
  absl::Status Add(const Rows& rows);
  // Fails if any line could not be written.
  absl::Status Flush();

 private:
  void Write(const std::string& line);

  std::string path_;
  std::ofstream file_;
  const Monitor& monitor_;
  std::vector<float> head_start_;
  bool shares_;
  uint64_t rows_ = 0;
};

}  // namespace lockstep::cli
