#include "service/monitor/trace.h"

#include <algorithm>
#include <cmath>

#include "service/stats/row_kernels.h"

namespace lockstep {
namespace {

constexpr size_t kMostBands = 128;
constexpr size_t kDropped = 8;
constexpr int16_t kNone = INT16_MIN;
constexpr float kNotRunning = -1;

int16_t Hundredths(float value) {
  return static_cast<int16_t>(100 * std::clamp(value, -300.F, 300.F));
}

int16_t Further(int16_t one, int16_t other) {
  return other == kNone || (one != kNone && std::abs(one) >= std::abs(other)) ? one : other;
}

// The largest of n normal values is about √(2 log n). Without that, noise is pale at any scale.
char Heat(int16_t peak, double values) {
  if (peak == kNone) return static_cast<char>(INT8_MIN);
  const double excess = std::sqrt(std::max(0.0, peak * peak / 1e4 - 2 * std::log(values)));
  return static_cast<char>(static_cast<int8_t>(std::copysign(std::min(10 * excess, 127.0), peak)));
}

char Percent(int16_t peak) {
  return static_cast<char>(peak == kNone ? 255 : std::min<int>(peak, 254));
}

}  // namespace

Trace::Trace(size_t channels, size_t detectors, uint64_t first_row, uint64_t most_rows,
             size_t columns)
    : channels_(channels),
      band_channels_((channels + kMostBands - 1) / kMostBands),
      bands_(BandOf(channels - 1) + 1),
      first_row_(first_row),
      most_rows_(most_rows),
      columns_(columns),
      smoothed_(Padded(channels)),
      peaks_(Padded(channels), kMissing),
      score_peaks_(detectors + 1, kNotRunning) {}

Trace::Trace(const Trace& old, const ChannelMap& map, size_t detectors)
    : Trace(map.sources.size(), detectors, old.first_row_, old.most_rows_, old.columns_) {
  column_rows_ = old.column_rows_;
  open_rows_ = old.open_rows_;
  times_ = old.times_;
  // The old line that each goes on from.
  std::vector<std::optional<size_t>> lines(height());
  for (size_t position = 0; position < channels_; ++position) {
    const uint32_t source = map.sources[position];
    if (source == ChannelMap::kNone) continue;
    smoothed_[position] = old.smoothed_[source];
    peaks_[position] = old.peaks_[source];
    if (!lines[BandOf(position)]) lines[BandOf(position)] = old.BandOf(source);
  }
  if (score_peaks_.size() == old.score_peaks_.size()) {
    score_peaks_ = old.score_peaks_;
    for (size_t i = 0; i < detectors; ++i) lines[bands_ + i] = old.bands_ + i;
  }
  lines.back() = old.height() - 1;
  for (size_t column = 0; column < old.cells_.size(); column += old.height()) {
    for (const std::optional<size_t> line : lines)
      cells_.push_back(line ? old.cells_[column + *line] : kNone);
  }
}

void Trace::AddRow(const float* residuals, std::optional<Time> time, const Calibration* detectors,
                   float threshold, float rarity) {
  if (open_rows_ == 0) {
    if (cells_.size() == columns_ * height()) MakeRoom();
    if (time) times_.push_back(ToNanos(*time));
  }
  SmoothAndPeak(residuals, peaks_.size(), smoothed_.data(), peaks_.data());
  for (size_t i = 0; detectors != nullptr && i < detectors->sources(); ++i) {
    if (detectors->running(i))
      score_peaks_[i] = std::max({score_peaks_[i], detectors->surprise(i) / threshold, 0.F});
  }
  if (detectors != nullptr) score_peaks_.back() = std::max(score_peaks_.back(), rarity);
  if (++open_rows_ < column_rows_) return;
  // Doubling would leave half of the room unused for good.
  if (cells_.size() >= columns_ / 4 * height()) cells_.reserve(columns_ * height());
  AppendOpenColumn(cells_);
  open_rows_ = 0;
  std::ranges::fill(peaks_, kMissing);
  std::ranges::fill(score_peaks_, kNotRunning);
}

void Trace::AppendOpenColumn(std::vector<int16_t>& cells) const {
  for (size_t first = 0; first < channels_; first += band_channels_) {
    // A missing peak passes neither comparison.
    float highest = -INFINITY;
    float lowest = INFINITY;
    for (size_t i = first; i < std::min(first + band_channels_, channels_); ++i) {
      highest = std::max(highest, peaks_[i]);
      lowest = std::min(lowest, peaks_[i]);
    }
    cells.push_back(highest < lowest ? kNone : Hundredths(highest > -lowest ? highest : lowest));
  }
  for (const float peak : score_peaks_)
    cells.push_back(peak == kNotRunning ? kNone : Hundredths(peak));
}

void Trace::MakeRoom() {
  if (column_rows_ * columns_ >= most_rows_) {
    cells_.erase(cells_.begin(), cells_.begin() + static_cast<ptrdiff_t>(kDropped * height()));
    if (!times_.empty()) times_.erase(times_.begin(), times_.begin() + kDropped);
    first_row_ += kDropped * column_rows_;
    return;
  }
  for (size_t column = 0; column < columns_ / 2; ++column) {
    for (size_t i = 0; i < height(); ++i) {
      cells_[column * height() + i] =
          Further(cells_[2 * column * height() + i], cells_[(2 * column + 1) * height() + i]);
    }
    if (!times_.empty()) times_[column] = times_[2 * column];
  }
  cells_.resize(cells_.size() / 2);
  times_.resize(times_.size() / 2);
  column_rows_ *= 2;
}

v1::Trace Trace::Draw(const v1::StreamConfig& config, const ScanOrder& order,
                      const Calibration& detectors) const {
  std::vector<int16_t> cells = cells_;
  if (open_rows_ > 0) AppendOpenColumn(cells);
  const auto line = [&](size_t index, auto to_byte) {
    std::string bytes;
    for (size_t i = index; i < cells.size(); i += height()) bytes += to_byte(cells[i]);
    return bytes;
  };
  v1::Trace trace;
  trace.set_first_row(first_row_);
  trace.set_rows_per_column(column_rows_);
  trace.set_columns(cells.size() / height());
  trace.mutable_times()->Assign(times_.begin(), times_.end());
  for (size_t first = 0; first < channels_; first += band_channels_) {
    v1::Band& band = *trace.add_bands();
    band.set_channels(std::min(band_channels_, channels_ - first));
    band.set_first_channel(order.ChannelAt(config, first).name());
    band.set_last_channel(order.ChannelAt(config, first + band.channels() - 1).name());
    band.set_group(order.ChannelAt(config, first).group());
    const auto values = static_cast<double>(band.channels() * column_rows_);
    band.set_heat(line(BandOf(first), [values](int16_t peak) { return Heat(peak, values); }));
  }
  for (size_t i = 0; i < detectors.sources(); ++i) {
    const std::string percent = line(bands_ + i, Percent);
    if (percent.find_first_not_of(Percent(kNone)) == std::string::npos) continue;
    v1::DetectorTrace& detector = *trace.add_detectors();
    detector.set_name(std::string(detectors.name(i)));
    detector.set_percent(percent);
  }
  for (size_t i = height() - 1; i < cells.size(); i += height())
    trace.add_rarities(cells[i] == kNone ? kMissing : static_cast<float>(cells[i]) / 100);
  return trace;
}

void Trace::Persist(Archive& archive) {
  archive.Version("trace", 1);
  // With another version's detectors, it starts afresh.
  uint64_t saved_height = height();
  archive("height", saved_height);
  if (saved_height != height()) return;
  archive("first_row", first_row_)("column_rows", column_rows_)("open_rows", open_rows_);
  archive("smoothed", smoothed_)("peaks", peaks_)("score_peaks", score_peaks_);
  archive.Resized("cells", cells_);
  archive.Resized("times", times_);
  const size_t columns = cells_.size() / height() + (open_rows_ > 0 ? 1 : 0);
  archive.Require(cells_.size() % height() == 0 && columns <= columns_ &&
                  open_rows_ < column_rows_ && (times_.empty() || times_.size() == columns));
}

}  // namespace lockstep
