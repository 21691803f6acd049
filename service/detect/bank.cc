#include "service/detect/bank.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "service/base/parallel.h"
#include "service/stats/row_kernels.h"

namespace lockstep {

DetectorBank::DetectorBank(const Arrangement& arrangement, const v1::Settings& settings)
    : width_(Padded(arrangement.channels)),
      wide_search_(settings.search() != v1::SEARCH_NEIGHBOURS) {
  const bool learned = settings.baseline() == v1::BASELINE_LEARN;
  for (const DetectorSpec& spec : DetectorSpecs()) {
    if (!learned && (spec.needs.learned_baseline || spec.needs.factors)) continue;
    slots_.push_back({&spec,
                      spec.make({arrangement.channels, arrangement, learned, spec.block_rows}),
                      FeedFor(spec)});
  }
  FindRunning();
}

size_t DetectorBank::FeedFor(const DetectorSpec& spec) {
  std::optional<size_t> source;
  for (size_t i = 0; i < feeds_.size(); ++i) {
    if (feeds_[i].view != spec.view) continue;
    if (feeds_[i].block_rows == spec.block_rows) return i;
    if (feeds_[i].block_rows < spec.block_rows) source = i;
  }
  const Floats zeros(spec.block_rows > 1 ? width_ : 0);
  feeds_.push_back({spec.view, spec.block_rows, source, zeros, zeros, zeros});
  return feeds_.size() - 1;
}

void DetectorBank::Gather(const Baseline& baseline, Feed& feed) {
  feed.fresh = nullptr;
  if (!feed.is_needed) return;
  const float* input = feed.source ? feeds_[*feed.source].fresh : baseline.history(feed.view)[0];
  if (feed.block_rows == 1) feed.fresh = input;
  if (feed.block_rows == 1 || input == nullptr) return;
  AddPresent(input, width_, feed.sums.data(), feed.counts.data());
  if ((rows_ & (feed.block_rows - 1)) != 0) return;
  TakeStandardSums(feed.sums.data(), feed.counts.data(), width_, feed.block.data());
  feed.fresh = feed.block.data();
}

void DetectorBank::FindRunning() {
  for (Feed& feed : feeds_) feed.is_needed = false;
  for (Slot& slot : slots_) {
    const Needs needs = slot.spec->needs;
    slot.running = slot.detector->HasWork() && (has_factors_ || !needs.factors) &&
                   (wide_search_ || !needs.wide_search);
    if (!slot.running) continue;
    for (std::optional<size_t> feed = slot.feed; feed; feed = feeds_[*feed].source)
      feeds_[*feed].is_needed = true;
  }
}

const float* DetectorBank::InputOf(Slot& slot) {
  const float* input = slot.running ? feeds_[slot.feed].fresh : nullptr;
  const bool tames = !wild_.empty() && slot.spec->view != View::kRepeat;
  if (input == nullptr || (slot.mute.empty() && !tames)) return input;
  Floats& muted = slot.muted_row;
  muted.resize(width_);
  slot.mute.empty() ? void(std::copy_n(input, width_, muted.data()))
                    : Add(input, slot.mute.data(), width_, muted.data());
  if (tames) {
    for (const uint32_t channel : wild_) muted[channel] = kMissing;
  }
  return muted.data();
}

void DetectorBank::Update(const Baseline& baseline, std::span<const uint32_t> wild) {
  wild_.assign_range(wild);
  ++rows_;
  if (std::exchange(has_factors_, baseline.factors() > 0) != (baseline.factors() > 0))
    FindRunning();
  for (Feed& feed : feeds_) Gather(baseline, feed);
  ForEachTask(width_, slots_.size(), [&](size_t i) {
    Slot& slot = slots_[i];
    const float* input = InputOf(slot);
    slot.evidence = input != nullptr ? slot.detector->Update(input) : std::span<const float>();
    if (slot.evidence.size() != 1 || slot.spec->view != View::kResidual) return;
    slot.score = slot.detector->AllowForFactor(slot.evidence[0], baseline.strongest_factor());
    slot.evidence = {&slot.score, 1};
  });
}

Finding DetectorBank::Take(size_t detector, std::span<const uint32_t> leaders) {
  Slot& slot = slots_[detector];
  Finding finding = slot.detector->Locate(InputOf(slot), leaders);
  slot.detector->Forget(ChannelsOf(finding.seed));
  return finding;
}

void DetectorBank::LeaveOut(const Reported& reported) {
  for (Slot& slot : slots_) {
    const Floats before = std::exchange(slot.mute, {});
    const auto found = reported.find(slot.spec->name);
    if (found == reported.end()) continue;
    slot.mute.resize(width_);
    std::vector<uint32_t> added;
    for (const uint32_t channel : found->second) {
      slot.mute[channel] = kMissing;
      if (before.empty() || before[channel] == 0) added.push_back(channel);
    }
    if (!added.empty()) slot.detector->Forget(added);
  }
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

void DetectorBank::Persist(Archive& archive) {
  archive.Version("detectors", 1);
  archive("rows", rows_)("has_factors", has_factors_);
  FindRunning();
  for (Feed& feed : feeds_) {
    const std::string key =
        "-" + std::to_string(std::to_underlying(feed.view)) + "-" + std::to_string(feed.block_rows);
    if (feed.block_rows == 1 || !archive.Has("sums" + key)) continue;
    archive.PerChannel("sums" + key, feed.sums);
    archive.PerChannel("counts" + key, feed.counts);
  }
  for (Slot& slot : slots_) {
    if (archive.Has(slot.spec->name)) archive(slot.spec->name, *slot.detector);
    if (!archive.Has("mute-" + std::string(slot.spec->name))) continue;
    if (archive.map() == nullptr)
      archive.Resized("mute-" + std::string(slot.spec->name), slot.mute);
    archive.Require(slot.mute.empty() || slot.mute.size() == width_);
  }
}

}  // namespace lockstep
