// A picture of a stream's residuals and scores, of a fixed size. No alarm depends on it.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "lockstep/v1/overview.pb.h"
#include "service/base/archive.h"
#include "service/base/time.h"
#include "service/calibrate/calibration.h"
#include "service/monitor/scan_order.h"

namespace lockstep {

// When its columns are full it joins them in pairs or, past a limit, drops the oldest.
class Trace {
 public:
  Trace(size_t channels, size_t detectors, uint64_t first_row, uint64_t most_rows, size_t columns);
  // After a change of channels. Each band goes on from the one that had its first old channel.
  Trace(const Trace& old, const ChannelMap& map, size_t detectors);

  // Without `detectors`, as in warm-up, no score is noted.
  void AddRow(const float* residuals, std::optional<Time> time, const Calibration* detectors,
              float threshold, float rarity);

  size_t BandOf(size_t position) const { return position / band_channels_; }
  v1::Trace Draw(const v1::StreamConfig& config, const ScanOrder& order,
                 const Calibration& detectors) const;
  void Persist(Archive& archive);

 private:
  size_t height() const { return bands_ + score_peaks_.size(); }
  void AppendOpenColumn(std::vector<int16_t>& cells) const;
  void MakeRoom();

  size_t channels_;
  size_t band_channels_;
  size_t bands_;
  uint64_t first_row_;
  uint64_t most_rows_;
  size_t columns_;
  uint64_t column_rows_ = 1;
  // Column after column: the peaks of each band, each detector and the rarity, in hundredths.
  std::vector<int16_t> cells_;
  std::vector<int64_t> times_;

  // The column that is still open:
  uint64_t open_rows_ = 0;
  Floats smoothed_;
  Floats peaks_;
  std::vector<float> score_peaks_;
};

}  // namespace lockstep
