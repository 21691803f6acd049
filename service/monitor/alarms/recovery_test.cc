#include "service/monitor/alarms/recovery_test.h"

#include <algorithm>
#include <cmath>

namespace lockstep {
namespace {

// An event has ended once there is this much evidence of it, over at least this many rows.
constexpr float kRecoveryDoubt = 9;
constexpr uint32_t kRecoveryRows = 16;
// An event that shows nothing for this long has ended, however weak it was.
constexpr uint32_t kLongestQuiet = 200;

// The smallest changes that keep an alarm open: of a variance, of a mean, and of each channel's
// mean or correlation where there are so many that their sum would show the slightest bias.
constexpr float kLeastAddedVariance = 1.5F;
constexpr float kLeastMean = 0.5F;
constexpr float kLeastMeanOfMany = 0.6F;
constexpr float kLeastCorrelation = 0.1F;
constexpr float kFewChannels = 4;

// A weak change is only found when it happens to look larger, by about this many standard errors.
constexpr float kSelectionBias = 1.5F;
constexpr size_t kRowsToTrustSize = 24;

}  // namespace

RecoveryTest::RecoveryTest(Raises raises, float inflation)
    : raises_(raises),
      least_size_(raises == Raises::kVariance ? 1 + kLeastAddedVariance * inflation
                                              : kLeastMean * std::sqrt(inflation)) {}

void RecoveryTest::Resize(const ChangeFit& change, size_t channels, float spread) {
  float size = change.size;
  float least = least_size_;
  if (raises_ == Raises::kMean) {
    size -= kSelectionBias / std::sqrt(static_cast<float>(change.rows));
    const float many = std::max(static_cast<float>(channels) - kFewChannels, 0.F);
    least = std::max(least, kLeastMeanOfMany * std::sqrt(many) / spread);
  } else {
    // A large set has many channels that were chosen for these very rows.
    if (static_cast<float>(channels) > kFewChannels)
      size /= 1 + kSelectionBias * std::sqrt(2 / static_cast<float>(change.rows));
    least = std::max(least,
                     1 + kLeastCorrelation * static_cast<float>(channels - 1) / (spread * spread));
  }
  // An event that has sunk far below its own height is over, but a large one that fades a little
  // is not.
  if (change.rows >= kRowsToTrustSize) peak_size_ = std::max(peak_size_, size);
  size = std::max(size, peak_size_ / 2);
  const float plain = raises_ == Raises::kVariance ? 10 : 3;
  size_ = std::max(std::min(size, std::max(plain, size / plain)), least);
}

void RecoveryTest::Step(float signal) {
  // Doubt is capped so that an event that flickers back is seen as the same one.
  doubt_ = std::clamp(doubt_ - LogRatio(raises_, signal, size_), 0.F, kRecoveryDoubt);
  quiet_rows_ = doubt_ > 0 ? quiet_rows_ + 1 : 0;
}

bool RecoveryTest::ended() const {
  return quiet_rows_ >= (doubt_ >= kRecoveryDoubt ? kRecoveryRows : kLongestQuiet);
}

}  // namespace lockstep
