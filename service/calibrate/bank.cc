#include "service/calibrate/bank.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "service/stats/row_kernels.h"

namespace lockstep {
namespace {

// A stream is not Gaussian if this many detectors show it; one may do so by chance.
constexpr int kOddDetectors = 2;
// Until there are this many rows, a stream with any structure is not trusted to be.
constexpr uint64_t kRowsToJudgeByPeaks = 2048;
constexpr uint64_t kJudgeEvery = 16;

}  // namespace

DetectorBank::DetectorBank(const Arrangement& arrangement, const v1::Settings& settings)
    : channels_(arrangement.channels),
      width_(Padded(channels_)),
      wide_search_(settings.search() != v1::SEARCH_NEIGHBOURS),
      muted_row_(width_) {
  const bool learned = settings.baseline() == v1::BASELINE_LEARN;
  for (const DetectorSpec& spec : DetectorSpecs()) {
    if (!learned && (spec.needs == Needs::kLearnedBaseline || spec.needs == Needs::kFactors))
      continue;
    slots_.push_back({&spec, spec.make({channels_, arrangement, learned, spec.block_rows}),
                      Threshold(spec.block_rows, spec.persistence, learned), FeedFor(spec),
                      std::log(static_cast<float>(spec.block_rows)), Floats(width_)});
  }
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

void DetectorBank::SetEvery(double rows) {
  every_ = rows;
  FindRunning();
  double gaussian = 0;
  double fitted = 0;
  for (const Slot& slot : slots_) {
    if (Rests(slot)) continue;
    gaussian += slot.spec->gaussian_share;
    fitted += slot.spec->fitted_share;
  }
  for (Slot& slot : slots_) {
    slot.threshold.SetEvery(rows * gaussian / slot.spec->gaussian_share,
                            rows * fitted / slot.spec->fitted_share);
  }
}

bool DetectorBank::Rests(const Slot& slot) const {
  return !slot.has_work || (slot.spec->needs == Needs::kWideSearch && !wide_search_) ||
         (slot.spec->needs == Needs::kFactors && !has_factors_);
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
  running_.clear();
  for (Feed& feed : feeds_) feed.is_needed = false;
  for (uint32_t index = 0; index < slots_.size(); ++index) {
    if (Rests(slots_[index])) continue;
    running_.push_back(index);
    for (std::optional<size_t> feed = slots_[index].feed; feed; feed = feeds_[*feed].source)
      feeds_[*feed].is_needed = true;
  }
}

std::vector<Crossing> DetectorBank::Update(const Baseline& baseline) {
  ++rows_;
  if (has_factors_ != (baseline.factors() > 0)) {
    has_factors_ = !has_factors_;
    SetEvery(every_);
  }
  for (Feed& feed : feeds_) Gather(baseline, feed);

  const bool in_alarm = std::ranges::any_of(slots_, &Slot::muting);
  std::vector<Crossing> crossings;
  for (const uint32_t index : running_) {
    Slot& slot = slots_[index];
    const Feed& feed = feeds_[slot.feed];
    const float* input = feed.fresh;
    if (input == nullptr) continue;
    if (slot.muting) {
      Add(input, slot.mute.data(), width_, muted_row_.data());
      input = muted_row_.data();
    }
    slot.score = slot.detector->Update(input) + slot.log_block_rows;
    const float threshold = slot.threshold.value();
    slot.threshold.Observe(slot.score, in_alarm);
    if (slot.score <= threshold) continue;

    Finding finding = slot.detector->Locate(input);
    slot.detector->Forget(ChannelsOf(finding.seed));
    if (finding.seed.empty()) continue;
    crossings.push_back({slot.spec->name, feed.view, slot.score, threshold,
                         slot.threshold.inflation(), std::move(finding)});
  }
  if (rows_ % kJudgeEvery == 0) JudgeStream(baseline);
  return crossings;
}

void DetectorBank::JudgeStream(const Baseline& baseline) {
  const auto odd = std::ranges::count_if(
      slots_, [](const Slot& slot) { return !slot.threshold.looks_gaussian(); });
  const bool wary =
      odd >= kOddDetectors || (rows_ < kRowsToJudgeByPeaks && baseline.HasStructure());
  for (Slot& slot : slots_) {
    slot.threshold.SetWary(wary);
    const float factor = slot.spec->view == View::kOwn ? 1 : baseline.strongest_factor();
    slot.threshold.SetLeast(slot.detector->ScoreWithFactor(slot.threshold.gaussian(), factor));
  }

  // What the detectors learned before a cycle was taken out no longer describes their input.
  if (baseline.shapes() < shapes_ + std::max<size_t>(channels_ / 2, 1)) return;
  shapes_ = baseline.shapes();
  for (Slot& slot : slots_) {
    slot.detector->Renew();
    slot.threshold.Renew();
  }
}

void DetectorBank::Mute(uint32_t detector, std::span<const uint32_t> channels) {
  Slot& slot = slots_[detector];
  if (channels.empty() && !slot.muting) return;
  std::vector<uint32_t> added;
  std::ranges::copy_if(channels, std::back_inserter(added),
                       [&](uint32_t channel) { return slot.mute[channel] == 0; });
  std::ranges::fill(slot.mute, 0.F);
  for (const uint32_t channel : channels) slot.mute[channel] = kMissing;
  slot.muting = !channels.empty();
  if (!added.empty()) slot.detector->Forget(added);
}

void DetectorBank::Forget(std::span<const uint32_t> channels) {
  for (Slot& slot : slots_) slot.detector->Forget(channels);
  for (Feed& feed : feeds_) {
    if (feed.block_rows == 1) continue;
    for (const uint32_t channel : channels) feed.sums[channel] = feed.counts[channel] = 0;
  }
}

void DetectorBank::ForgetAll() {
  std::vector<uint32_t> all(channels_);
  std::iota(all.begin(), all.end(), 0);
  Forget(all);
}

void DetectorBank::Accustom(std::string_view detector, std::span<const Member> members) {
  for (Slot& slot : slots_) {
    if (slot.spec->name == detector) slot.detector->Accustom(ChannelsOf(members));
  }
}

void DetectorBank::Relearn(std::span<const uint32_t> channels) {
  for (Slot& slot : slots_) slot.detector->Relearn(channels);
}

void DetectorBank::RaisePeaks(std::span<float> peaks) const {
  for (const uint32_t i : running_) {
    const Slot& slot = slots_[i];
    const float threshold = slot.threshold.value();
    if (std::isinf(threshold)) continue;
    peaks[i] = std::max({peaks[i], slot.score / threshold, 0.F});
  }
}

void DetectorBank::Describe(v1::StreamStatus& status) const {
  for (const Slot& slot : slots_) {
    if (Rests(slot) || std::isinf(slot.threshold.value())) continue;
    v1::DetectorStatus& detector = *status.add_detectors();
    detector.set_name(std::string(slot.spec->name));
    detector.set_score(std::max(slot.score, 0.F));
    detector.set_threshold(slot.threshold.value());
  }
}

void DetectorBank::Persist(Archive& archive) {
  archive.Version("detectors", 1);
  archive("rows", rows_)("every", every_)("shapes", shapes_)("has_factors", has_factors_);
  FindRunning();
  for (Feed& feed : feeds_) {
    if (feed.block_rows == 1) continue;
    const std::string key =
        "-" + std::to_string(std::to_underlying(feed.view)) + "-" + std::to_string(feed.block_rows);
    if (!archive.Has("sums" + key)) continue;
    archive.PerChannel("sums" + key, feed.sums);
    archive.PerChannel("counts" + key, feed.counts);
  }
  for (Slot& slot : slots_) {
    if (archive.Has(slot.spec->name)) archive(slot.spec->name, slot);
  }
}

void DetectorBank::Slot::Persist(Archive& archive) {
  archive.Version("detector", 1);
  archive("detector", *detector)("threshold", threshold)("score", score)("muting", muting);
  archive.PerChannel("mute", mute);
}

}  // namespace lockstep
