// The interface of a rolling detector.
#pragma once

#include <cmath>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "lockstep/v1/alarm.pb.h"
#include "service/base/archive.h"
#include "service/detect/regions/regions.h"

namespace lockstep {

// A channel, by its position in the scan order, and the direction of its part in an event.
struct Member {
  uint32_t channel;
  float sign;

  LOCKSTEP_FIELDS(Member, channel, sign)
};

// The positions of anything that has a `channel`.
template <typename Items>
std::vector<uint32_t> ChannelsOf(const Items& items) {
  std::vector<uint32_t> channels;
  channels.reserve(items.size());
  for (const auto& item : items) channels.push_back(item.channel);
  return channels;
}

// What a detector has seen. The alarm starts from this, and then refines it row by row.
struct Finding {
  v1::Pattern pattern = v1::PATTERN_UNSPECIFIED;
  std::vector<Member> seed;
  uint32_t rows = 0;  // how far back the evidence reaches, or 0 if that is not known
  float usual_correlation = 0;
  float pile_centre = kMissing;  // missing when the pile moves from row to row
  float pile_reach = 0;
};

struct DetectorSetup {
  size_t channels;
  const Arrangement& arrangement;
  // Whether residuals come from a learned baseline, so that what is usual must be learned too.
  bool learned;
  // The stream's rows in each row that this detector is given.
  uint32_t block_rows;
};

// Rows hold residuals in the scan order, padded, with NaN for what is missing or already reported.
class Detector {
 public:
  virtual ~Detector() = default;

  // Whether the stream's arrangement leaves it anything to test.
  virtual bool HasWork() const { return true; }

  // Returns scores in nats, which hold until the next call: one for the stream or, for a test of
  // single channels, a padded row of them. On independent N(0,1) rows, a detector that forgets what
  // it finds passes a score s at most once in e^s of the stream's rows.
  virtual std::span<const float> Update(const float* row) = 0;

  // The score that is as rare on independent rows as this one is on rows with a common factor of
  // this variance.
  virtual float AllowForFactor(float score, float /*variance*/) const { return score; }

  // What is behind them. `row` is the last row again, and `leaders` are the rarest of a row of
  // scores.
  virtual Finding Locate(const float* row, std::span<const uint32_t> leaders) const = 0;

  // Drops all evidence that involves these channels.
  virtual void Forget(std::span<const uint32_t> channels) = 0;

  // Takes what they do from now on as usual.
  virtual void Relearn(std::span<const uint32_t> /*channels*/) {}

  virtual void Persist(Archive& archive) = 0;
};

// A detector with one score.
class SetDetector : public Detector {
 public:
  explicit SetDetector(const DetectorSetup& setup)
      : log_block_rows_(std::log(static_cast<float>(setup.block_rows))) {}

  std::span<const float> Update(const float* row) final {
    score_ = Score(row) + log_block_rows_;
    return {&score_, 1};
  }
  Finding Locate(const float* row, std::span<const uint32_t> /*leaders*/) const final {
    return Locate(row);
  }

 private:
  // For the rows that it is given, each of which may be a block of the stream's.
  virtual float Score(const float* row) = 0;
  virtual Finding Locate(const float* row) const = 0;

  float log_block_rows_;
  float score_ = 0;
};

}  // namespace lockstep
