// Which channels take part in an event, by scale-mixture thresholding of their scores.
#pragma once

#include <span>
#include <vector>

#include "lockstep/v1/prior.pb.h"
#include "lockstep/v1/status.pb.h"
#include "service/base/fields.h"
#include "service/baseline/row_ring.h"
#include "service/detect/detector.h"

namespace lockstep {

// A channel with this score would raise an alarm by itself.
inline constexpr float kClearScore = 5;

struct Named {
  uint32_t channel;
  float score;
  float weight;

  LOCKSTEP_FIELDS(Named, channel, score, weight)
};

// The rule's signals; never none. The seed has its own τ, since the detector that chose it has
// shown that signals are common there.
std::vector<Named> NameChannels(v1::Prior prior, std::span<const float> scores,
                                std::span<const Member> seed);

// The named channels, and those of the seed that are more likely in the event than out of it.
std::vector<Member> ChooseMembers(std::span<const float> scores, std::span<const Named> named,
                                  std::span<const Member> seed);

// The rule applied to every channel's sum over whichever recent window shows the most. Channels
// are in the scan order, without names.
v1::Decisions DecideChannels(v1::Prior prior, const RowRing& residuals, size_t channels);

}  // namespace lockstep
