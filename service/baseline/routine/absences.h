// How long each channel goes without a value, and whether it has now done so for far longer.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "lockstep/v1/config.pb.h"
#include "service/base/archive.h"
#include "service/baseline/breach.h"

namespace lockstep {

class Absences {
 public:
  explicit Absences(std::span<const v1::Transform> transforms);

  // Takes a row before its transforms. A price that has no logarithm is absent too.
  void Step(std::span<const double> values, std::vector<Breach>& breaches);
  // The channel is not expected on the next row.
  void Excuse(uint32_t channel) { channels_[channel].excused = 1; }
  // Takes its present absence as normal.
  void Accept(uint32_t channel) {
    channels_[channel].accepted = channels_[channel].gap > 0 ? 1 : 0;
  }

  // The rows since its last value, or 0 if it has never had one.
  uint32_t gap(uint32_t channel) const { return channels_[channel].gap; }

  void Persist(Archive& archive);

 private:
  struct Channel {
    uint64_t first_row = UINT64_MAX;  // with a value
    uint32_t gap = 0;                 // rows since the last
    // One outage says little of the next, so the second longest is what is usual.
    uint32_t longest = 0;
    uint32_t usual = 0;
    uint8_t excused = 0;
    uint8_t accepted = 0;

    LOCKSTEP_FIELDS(Channel, first_row, gap, longest, usual, excused, accepted)
  };

  bool IsAbsent(std::span<const double> values, size_t i) const;
  // For when the last row is not known.
  void SuspectAll();
  float Surprise(const Channel& channel, bool not_positive) const;

  std::vector<Channel> channels_;
  std::vector<double> floors_;  // that a value must be over; empty if no channel has one
  uint64_t rows_ = 0;
  std::vector<uint32_t> absent_;  // on the last row
};

}  // namespace lockstep
