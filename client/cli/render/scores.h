// The rarity of every row of a scan, as CSV.
#pragma once

#include <absl/status/status.h>

#include <cstdint>
#include <fstream>
#include <span>
#include <string>

#include "service/monitor/monitor.h"

namespace lockstep::cli {

class ScoreWriter {
 public:
  // Writes the header. The path - is standard output. If there is a monitor to take `shares` from,
  // each channel gets a column, and rows must be added one at a time, as that monitor takes them.
  ScoreWriter(const std::string& path, bool has_times, const Monitor* shares);

  // The next rows. `times` is empty in a file without them.
  void Add(std::span<const float> rarities, std::span<const int64_t> times);
  // Fails if any line could not be written.
  absl::Status Flush();

 private:
  void Write(const std::string& line);

  std::string path_;
  std::ofstream file_;
  const Monitor* shares_;
  uint64_t rows_ = 0;
};

}  // namespace lockstep::cli
