// Runs all of a stream's detectors inside one false-alarm budget.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "lockstep/v1/status.pb.h"
#include "service/calibrate/threshold.h"
#include "service/detect/detector.h"
#include "service/detect/registry.h"

namespace lockstep {

// A detector has passed its threshold.
struct Crossing {
  std::string_view name;
  View view;
  float score;
  float threshold;
  float inflation;  // of the threshold over the Gaussian one
  Finding finding;
};

class DetectorBank {
 public:
  DetectorBank(const Arrangement& arrangement, const v1::Settings& settings);

  size_t size() const { return slots_.size(); }

  // Sets the mean number of rows between false alarms, all detectors together.
  void SetEvery(double rows);

  // Takes the baseline's newest row. A detector forgets what it reports, so each crossing is new
  // evidence.
  std::vector<Crossing> Update(const Baseline& baseline);

  // Hides exactly these channels from one detector, which frees it to find other events.
  void Mute(uint32_t detector, std::span<const uint32_t> channels);
  void Forget(std::span<const uint32_t> channels);
  void ForgetAll();
  void Accustom(std::string_view detector, std::span<const Member> members);
  void Relearn(std::span<const uint32_t> channels);

  std::string_view name(size_t detector) const { return slots_[detector].spec->name; }
  // Raises each detector's peak to its score's share of its threshold, if it is running.
  void RaisePeaks(std::span<float> peaks) const;
  void Describe(v1::StreamStatus& status) const;
  void Persist(Archive& archive);

 private:
  // Gathers rows into the standardised sums of one time scale.
  struct Feed {
    View view;
    uint32_t block_rows;           // a power of two
    std::optional<size_t> source;  // a feed of shorter blocks
    Floats sums;
    Floats counts;
    Floats block;
    bool is_needed = false;
    const float* fresh = nullptr;  // the block that this row has completed
  };

  struct Slot {
    const DetectorSpec* spec;
    std::unique_ptr<Detector> detector;
    Threshold threshold;
    size_t feed;
    float log_block_rows;
    Floats mute;  // 0 or NaN per channel
    bool has_work = detector->HasWork();
    bool muting = false;
    float score = 0;

    void Persist(Archive& archive);
  };

  size_t FeedFor(const DetectorSpec& spec);
  void Gather(const Baseline& baseline, Feed& feed);
  void FindRunning();

  void JudgeStream(const Baseline& baseline);
  bool Rests(const Slot& slot) const;

  size_t channels_;
  size_t width_;
  bool wide_search_;
  double every_ = 0;
  size_t shapes_ = 0;
  bool has_factors_ = false;
  uint64_t rows_ = 0;
  std::vector<Feed> feeds_;
  std::vector<Slot> slots_;
  std::vector<uint32_t> running_;
  Floats muted_row_;
};

}  // namespace lockstep
