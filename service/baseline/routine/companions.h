// What a channel's companions imply that it should be.
//
// A channel that a few others explain almost wholly is a follower, and only what they leave of it
// is watched. Those others are watched as they are, so a move of them all is still seen once.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "service/base/archive.h"
#include "service/baseline/learned_channels.h"
#include "service/baseline/routine/regression.h"

namespace lockstep {

class Companions {
 public:
  static constexpr size_t kMost = 3;
  static constexpr size_t kRecentRows = LearnedChannels::kRecentRows;

  struct Link {
    uint32_t channel = 0;
    uint32_t count = 0;
    std::array<uint32_t, kMost> sources{};
    std::array<double, kMost> slopes{};
    double offset = 0;
    double growth = 0;    // see Regression
    double centre = 0;    // the mean of what is implied
    float scale = 1;      // of its noise on the last row, as a multiple of the usual
    uint32_t unseen = 0;  // rows in a row that a source has been missing
    std::array<float, kRecentRows> implied{};

    std::span<const uint32_t> companions() const { return std::span(sources).first(count); }

    LOCKSTEP_FIELDS(Link, channel, count, sources, slopes, offset, growth, centre, scale, unseen,
                    implied)
  };

  // The `inputs` explain others, and follow none.
  Companions(size_t channels, std::vector<uint32_t> inputs);

  // Takes a row of transformed values. Returns the channels that have started or stopped following.
  std::vector<uint32_t> Learn(const double* values, const LearnedChannels& learned);
  // Takes out of that row what is implied. A follower is missing while a companion is.
  // Tells the channels of a follower whose noise changes with it, as when a machine starts.
  void Subtract(double* values, LearnedChannels& learned);

  // In the scan order.
  std::span<const Link> links() const { return links_; }
  // Null unless it follows.
  const Link* LinkOf(uint32_t channel) const;
  double Implied(uint32_t channel, size_t age) const;

  void Persist(Archive& archive);

 private:
  void Sample(const double* values);
  void RefitLinks(const LearnedChannels& learned);
  void Adopt(const Regression& fit, double rate, Link& link) const;
  void FindLinks(const LearnedChannels& learned);
  // Those that `leads` marks come first, and then those with the least noise of their own.
  std::vector<Link> FindLinksAmong(std::span<const uint32_t> channels,
                                   const std::vector<bool>& leads,
                                   const LearnedChannels& learned) const;
  void Unlink(std::function_ref<bool(const Link&)> is_broken);

  size_t channels_;
  std::vector<uint32_t> inputs_;
  uint64_t rows_ = 0;
  std::vector<double> origins_;
  RowRing samples_;  // of value - origin, spread over the latest few thousand rows
  std::vector<Link> links_;
  std::vector<uint32_t> changed_;
};

}  // namespace lockstep
