#include "service/baseline/routine/companions.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <ranges>
#include <utility>

namespace lockstep {
namespace {

constexpr size_t kSamples = 128;
// The samples come to span this many rows, and are fitted twice in that time.
constexpr uint64_t kSampledRows = 4096;
constexpr uint64_t kFirstFit = 512;
// Companions are looked for among so many neighbours and inputs, which keeps the cost linear.
constexpr size_t kNeighbours = 64;
// The share of a channel's usual size that its companions may leave: to start, and to go on.
constexpr double kMostLeftToStart = 0.3;
constexpr double kMostLeftToStay = 0.6;
// After so many rows without a companion, a follower is watched by itself again.
constexpr uint32_t kLongestUnseen = 64;
// What they leave must be like noise, and not a relation that comes and goes.
constexpr double kUnsteadiestToStart = 0.8;
constexpr double kUnsteadiestToStay = 1.2;
// As multiples of a channel's own noise: its spread, and what its companions leave.
constexpr double kLeastRoaming = 4;
constexpr double kLeastLeft = 0.3;
constexpr double kMostNoiseLeft = 2;
// A follower's noise at its quietest, as a share of the usual.
constexpr double kLeastScale = 0.15;
// Once the samples have their full span, a fit moves the slopes this far.
constexpr double kRefitRate = 0.25;

// Companions help a channel that roams far beyond its own noise, if they leave it about that noise.
// Much less would be an exact copy, whose every slip would be an alarm.
bool IsWorthIt(const Regression& fit, double noise) {
  return fit.unsteadiness < kUnsteadiestToStart && fit.left < kMostLeftToStart * fit.spread &&
         fit.spread > kLeastRoaming * noise && fit.left > kLeastLeft * noise &&
         fit.left < kMostNoiseLeft * noise / (fit.growth != 0 ? kLeastScale : 1);
}

bool IsFitDue(uint64_t rows) {
  return rows >= kFirstFit && (std::has_single_bit(rows) || rows % (kSampledRows / 2) == 0);
}

}  // namespace

Companions::Companions(size_t channels, std::vector<uint32_t> inputs)
    : channels_(channels),
      inputs_(std::move(inputs)),
      origins_(channels, kMissing),
      samples_(kSamples, channels) {}

std::vector<uint32_t> Companions::Learn(const double* values, const LearnedChannels& learned) {
  ++rows_;
  if (rows_ % (std::clamp(std::bit_ceil(rows_), kFirstFit, kSampledRows) / kSamples) == 0)
    Sample(values);
  if (IsFitDue(rows_)) {
    RefitLinks(learned);
    FindLinks(learned);
  }
  Unlink([](const Link& link) { return link.unseen > kLongestUnseen; });
  return std::exchange(changed_, {});
}

void Companions::Subtract(double* values, LearnedChannels& learned) {
  for (Link& link : links_) {
    double implied = link.offset;
    for (size_t k = 0; k < link.count; ++k) implied += link.slopes[k] * values[link.sources[k]];
    link.unseen =
        !std::isnan(implied) ? 0 : link.unseen + (std::isnan(values[link.channel]) ? 0 : 1);
    link.implied[rows_ % kRecentRows] = static_cast<float>(implied);
    values[link.channel] -= implied;
    if (link.growth == 0 || std::isnan(implied)) continue;
    const auto scale =
        static_cast<float>(std::max(1 + link.growth * (implied - link.centre), kLeastScale));
    learned.Rescale(link.channel, scale / std::exchange(link.scale, scale));
  }
}

const Companions::Link* Companions::LinkOf(uint32_t channel) const {
  const auto found = std::ranges::lower_bound(links_, channel, {}, &Link::channel);
  return found != links_.end() && found->channel == channel ? &*found : nullptr;
}

double Companions::Implied(uint32_t channel, size_t age) const {
  const Link* link = LinkOf(channel);
  return link == nullptr ? 0 : link->implied[(rows_ + kRecentRows - age) % kRecentRows];
}

// Rows in an alarm too: a start or a stop may raise one until it is explained.
void Companions::Sample(const double* values) {
  float* sample = samples_.Advance();
  for (size_t i = 0; i < channels_; ++i) {
    if (std::isnan(origins_[i])) origins_[i] = values[i];
    sample[i] = static_cast<float>(values[i] - origins_[i]);
  }
}

void Companions::RefitLinks(const LearnedChannels& learned) {
  for (Link& link : links_) {
    const std::optional<Regression> fit = Regress(samples_, link.channel, link.companions());
    const auto is_held = [&](uint32_t i) { return learned.learning()[i] == 0; };
    if (!fit || is_held(link.channel) || std::ranges::any_of(link.companions(), is_held)) continue;
    if (fit->left > kMostLeftToStay * fit->spread || fit->unsteadiness > kUnsteadiestToStay) {
      link.unseen = UINT32_MAX;
      continue;
    }
    Adopt(*fit, rows_ <= kSampledRows ? 1 : kRefitRate, link);
  }
}

// What is implied stays as it was for the samples' mean, so the follower keeps its level.
void Companions::Adopt(const Regression& fit, double rate, Link& link) const {
  link.growth = fit.growth;
  link.centre = link.offset;
  for (size_t k = 0; k < link.count; ++k) {
    const double mean = fit.means[k] + origins_[link.sources[k]];
    link.centre += link.slopes[k] * mean;
    const double change = rate * (fit.slopes[k] - link.slopes[k]);
    link.slopes[k] += change;
    link.offset -= change * mean;
  }
}

void Companions::FindLinks(const LearnedChannels& learned) {
  std::vector<bool> leads(channels_);
  for (const uint32_t input : inputs_) leads[input] = true;
  for (const Link& link : links_) {
    for (const uint32_t source : link.companions()) leads[source] = true;
  }
  std::vector<Link> found;
  for (size_t first = 0; first < channels_; first += kNeighbours) {
    std::vector<uint32_t> channels(std::from_range, inputs_ | std::views::take(kNeighbours));
    for (size_t i = first; i < std::min(first + kNeighbours, channels_); ++i) {
      if (LinkOf(i) == nullptr && !std::ranges::contains(channels, i)) channels.push_back(i);
    }
    found.append_range(FindLinksAmong(channels, leads, learned));
  }
  for (const Link& link : found) changed_.push_back(link.channel);
  links_.append_range(found);
  std::ranges::sort(links_, {}, &Link::channel);
}

std::vector<Companions::Link> Companions::FindLinksAmong(std::span<const uint32_t> channels,
                                                         const std::vector<bool>& leads,
                                                         const LearnedChannels& learned) const {
  const StepCorrelations steps(samples_, channels);
  std::vector<size_t> order(std::from_range, std::views::iota(0UZ, channels.size()));
  std::ranges::stable_sort(order, std::greater(), [&](size_t one) {
    return std::pair(leads[channels[one]], steps.Centrality(one));
  });
  std::vector<size_t> leaders;
  std::vector<Link> found;
  for (const size_t one : order) {
    Link link = {channels[one]};
    if (!leads[link.channel] && learned.learning()[link.channel] != 0) {
      for (const size_t source : steps.ChooseSources(one, leaders, kMost))
        link.sources[link.count++] = channels[source];
    }
    const std::optional<Regression> fit =
        link.count > 0 ? Regress(samples_, link.channel, link.companions()) : std::nullopt;
    if (fit && IsWorthIt(*fit, learned.UsualError(link.channel))) {
      Adopt(*fit, 1, link);
      found.push_back(link);
    } else {
      leaders.push_back(one);
    }
  }
  return found;
}

void Companions::Unlink(std::function_ref<bool(const Link&)> is_broken) {
  std::erase_if(links_, [&](const Link& link) {
    if (!is_broken(link)) return false;
    changed_.push_back(link.channel);
    return true;
  });
}

void Companions::Persist(Archive& archive) {
  archive.Version("companions", 1);
  archive("rows", rows_)("samples", samples_);
  archive.PerChannel("origins", origins_);
  archive.Channels("changed", changed_, channels_);
  archive.Channels("links", links_, channels_);
  for (Link& link : links_) {
    archive.Require(link.count <= kMost);
    for (size_t k = 0; k < link.count && !archive.failed(); ++k) {
      if (archive.map() != nullptr) link.sources[k] = archive.map()->targets[link.sources[k]];
      archive.Require(link.sources[k] < channels_ || archive.map() != nullptr);
    }
  }
  if (archive.map() == nullptr) return;
  Unlink([&](const Link& link) {
    return std::ranges::contains(link.companions(), ChannelMap::kNone) ||
           std::ranges::binary_search(inputs_, link.channel);
  });
  std::ranges::sort(links_, {}, &Link::channel);
}

}  // namespace lockstep
