// Runs all of a stream's detectors on its rows.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "service/detect/detector.h"
#include "service/detect/registry.h"

namespace lockstep {

// By detector: the channels that it has reported in alarms that are open. It leaves those out,
// which frees it to find other events.
using Reported = std::map<std::string, std::vector<uint32_t>, std::less<>>;

class DetectorBank {
 public:
  DetectorBank(const Arrangement& arrangement, const v1::Settings& settings);

  size_t size() const { return slots_.size(); }
  const DetectorSpec& spec(size_t detector) const { return *slots_[detector].spec; }
  bool running(size_t detector) const { return slots_[detector].running; }

  // Takes the baseline's newest row. The `wild` channels are left out of every test on residuals.
  void Update(const Baseline& baseline, std::span<const uint32_t> wild);
  void LeaveOut(const Reported& reported);

  // The detector's scores, if that row has given it new ones.
  std::span<const float> evidence(size_t detector) const { return slots_[detector].evidence; }
  // What is behind them. The detector forgets it, so its next scores are new evidence.
  Finding Take(size_t detector, std::span<const uint32_t> leaders);

  void Forget(std::span<const uint32_t> channels);
  void Relearn(std::span<const uint32_t> channels);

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
    size_t feed;
    Floats mute;  // 0 or NaN per channel; empty while there is no NaN
    Floats muted_row;
    bool running = false;
    std::span<const float> evidence;
    float score = 0;
  };

  size_t FeedFor(const DetectorSpec& spec);
  void Gather(const Baseline& baseline, Feed& feed);
  void FindRunning();
  const float* InputOf(Slot& slot);

  size_t width_;
  bool wide_search_;
  bool has_factors_ = false;
  uint64_t rows_ = 0;
  std::vector<Feed> feeds_;
  std::vector<Slot> slots_;
  std::vector<uint32_t> wild_;
};

}  // namespace lockstep
