#include "service/detect/bank.h"

#include <algorithm>
#include <cmath>

#include "service/stats/row_kernels.h"

namespace lockstep {

DetectorBank::DetectorBank(size_t channels, std::span<const Interval> groups, bool learned)
    : width_(Padded(channels)), muted_row_(width_) {
  for (const DetectorSpec& spec : DetectorSpecs()) {
    if (auto detector = spec.make({channels, groups, learned, spec.block_rows})) {
      slots_.push_back({&spec, std::move(detector), Threshold(spec.block_rows, learned),
                        FeedFor(spec.block_rows), std::log(static_cast<float>(spec.block_rows))});
    }
  }
}

size_t DetectorBank::FeedFor(uint32_t block_rows) {
  const size_t feed = std::ranges::find(feeds_, block_rows, &Feed::block_rows) - feeds_.begin();
  if (feed == feeds_.size()) {
    const Floats zeros(block_rows > 1 ? width_ : 0);
    feeds_.push_back({block_rows, zeros, zeros, zeros});
  }
  return feed;
}

void DetectorBank::SetEvery(double rows) {
  double total = 0;
  for (const Slot& slot : slots_) total += slot.spec->share;
  for (Slot& slot : slots_) slot.threshold.SetEvery(rows * total / slot.spec->share);
}

std::vector<Crossing> DetectorBank::Update(const float* row) {
  ++rows_;
  for (Feed& feed : feeds_) {
    if (feed.block_rows == 1) continue;
    AddPresent(row, width_, feed.sums.data(), feed.counts.data());
    if (rows_ % feed.block_rows != 0) continue;
    TakeStandardSums(feed.sums.data(), feed.counts.data(), width_, feed.block.data());
  }

  std::vector<Crossing> crossings;
  for (uint32_t index = 0; index < slots_.size(); ++index) {
    Slot& slot = slots_[index];
    const Feed& feed = feeds_[slot.feed];
    if (rows_ % feed.block_rows != 0) continue;
    const float* input = feed.block_rows == 1 ? row : feed.block.data();
    if (!slot.mute.empty()) {
      Add(input, slot.mute.data(), width_, muted_row_.data());
      input = muted_row_.data();
    }
    slot.score = slot.detector->Update(input) + slot.log_block_rows;
    const float threshold = slot.threshold.value();
    slot.threshold.Observe(slot.score);
    if (slot.score <= threshold) continue;

    Finding finding = slot.detector->Locate(input);
    slot.detector->Forget(ChannelsOf(finding.seed));
    if (finding.seed.empty()) continue;
    crossings.push_back({index, slot.spec->name, slot.score, threshold, std::move(finding)});
  }
  return crossings;
}

void DetectorBank::Mute(uint32_t detector, std::span<const uint32_t> channels) {
  Slot& slot = slots_[detector];
  Floats mute(channels.empty() ? 0 : width_);
  std::vector<uint32_t> added;
  for (const uint32_t channel : channels) {
    mute[channel] = kMissing;
    if (slot.mute.empty() || slot.mute[channel] == 0) added.push_back(channel);
  }
  slot.mute = std::move(mute);
  if (!added.empty()) slot.detector->Forget(added);
}

void DetectorBank::Forget(std::span<const uint32_t> channels) {
  for (Slot& slot : slots_) slot.detector->Forget(channels);
  for (Feed& feed : feeds_) {
    if (feed.block_rows == 1) continue;
    for (const uint32_t channel : channels) feed.sums[channel] = feed.counts[channel] = 0;
  }
}

void DetectorBank::Relearn(std::span<const uint32_t> channels) {
  for (Slot& slot : slots_) slot.detector->Relearn(channels);
}

void DetectorBank::Describe(v1::StreamStatus& status) const {
  for (const Slot& slot : slots_) {
    v1::DetectorStatus& detector = *status.add_detectors();
    detector.set_name(std::string(slot.spec->name));
    detector.set_score(std::max(slot.score, 0.F));
    detector.set_threshold(slot.threshold.value());
  }
}

void DetectorBank::Persist(Archive& archive) {
  archive.Version("detectors", 1);
  archive(rows_);
  for (Feed& feed : feeds_) archive(feed.sums, feed.counts);
  for (Slot& slot : slots_) {
    archive(*slot.detector, slot.threshold, slot.score);
    archive.Resized(slot.mute);
    archive.Require(slot.mute.empty() || slot.mute.size() == width_);
  }
}

}  // namespace lockstep
