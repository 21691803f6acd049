// Tells when an event is over: the hysteresis of an alarm.
#pragma once

#include <cstddef>
#include <cstdint>

#include "service/base/fields.h"
#include "service/monitor/alarms/change_fit.h"

namespace lockstep {

// A CUSUM of the evidence that a signal is ordinary again, against its going on at the event's
// size.
class RecoveryTest {
 public:
  RecoveryTest() = default;
  // `inflation` is that of the threshold which the event passed. Where a detector's tail is heavier
  // than a Gaussian one, so is the ordinary signal's.
  RecoveryTest(Raises raises, float inflation);

  // Takes the latest fit of the event, whose signal sums so many channels with this usual spread.
  void Resize(const ChangeFit& change, size_t channels, float spread);
  void Step(float signal);

  bool clearly_on() const { return quiet_rows_ == 0; }
  bool ended() const;

 private:
  Raises raises_ = Raises::kMean;
  float least_size_ = 0;
  float peak_size_ = 0;
  float size_ = 0;  // that the end is judged against
  float doubt_ = 0;
  uint32_t quiet_rows_ = 0;

  LOCKSTEP_FIELDS(RecoveryTest, raises_, least_size_, peak_size_, size_, doubt_, quiet_rows_)
};

}  // namespace lockstep
