#include "service/calibrate/calibration.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <ranges>

#include "service/base/parallel.h"
#include "service/calibrate/tail_kernel.h"

namespace lockstep {
namespace {

// A detector's score is a log-likelihood ratio, so its tail is nearly exponential, with a scale of
// about two nats on real data.
constexpr TailLaw kDetectorLaw = {.offset = 100, .scale = 0.02F};
// A channel's CUSUM grows for as long as its fault lasts, so its tail is heavier.
constexpr TailLaw kChannelLaw = {.offset = 20, .scale = 0.07F};
// Most incidents are surges, so a surge is judged by the many small ones of the recent past.
constexpr TailLaw kSurgeLaw = {.offset = 10, .scale = 0.21F, .doubt = 4.5F, .memory = 256};

// Of the budget, on the scale of the detectors' shares. In Gaussian noise the detectors hear an
// event first, so there these two keep only a part of theirs.
constexpr float kDepartureShare = 100;
constexpr float kSurgeShare = 185;
constexpr float kTameShare = .05F;

// A stream with factors or memory is taken to be wild until it has had this many rows to show that
// it is not. The suspicion fades over the second half of them.
constexpr float kProbationRows = 3072;
// The stream's correction, in nats. Only theory is loose enough to need raising, and only a wild
// stream has events enough to need a tolerance.
constexpr float kMostUp = 1.5F;
constexpr float kMostDown = 5;
constexpr float kTolerance = 1.5F;
// Some channel passes a lower surprise on most rows, and working them all out is slow.
constexpr float kLeastChannelSurprise = 2;

}  // namespace

double ToRarity(double surprise) {
  // No history can vouch for more, and Gaussian theory gives thousands.
  constexpr double kLargestTrue = 12;
  const double rarity = std::max(surprise, 0.0) / std::numbers::ln10;
  return rarity <= kLargestTrue ? rarity : kLargestTrue * (1 + std::log(rarity / kLargestTrue) / 4);
}

Calibration::Calibration(const Baseline& baseline, const DetectorBank& bank)
    : baseline_(baseline),
      bank_(bank),
      detector_tails_(bank.size(), kDetectorLaw),
      surge_tail_(1, kSurgeLaw) {
  for (size_t i = 0; i < bank.size(); ++i) {
    Source& source = sources_.emplace_back(bank.spec(i).name);
    if (bank.spec(i).scoring == Scoring::kPerChannel)
      source.channel_tails.emplace(baseline.channels(), kChannelLaw);
  }
  if (baseline.learned() == nullptr) return;
  departures_.emplace(baseline.channels());
  sources_.emplace_back(kDepartureName);
  sources_.emplace_back(kSurgeName);
}

Crossings Calibration::Step(float threshold, bool in_alarm) {
  if (departures_) Restart(baseline_.learned()->renewed());
  if (rows_ >= next_fit_) Fit();
  Crossings crossings;
  JudgeDepartures(threshold, in_alarm, crossings);
  surprise_ = 0;
  if (baseline_.HasScores()) {
    ForEachTask(baseline_.channels(), bank_.size(), [&](size_t i) {
      Source& source = sources_[i];
      if (source.channel_tails && !bank_.evidence(i).empty())
        source.channel_tails->AddRow(bank_.evidence(i).data(), 1, source.notable);
    });
    for (size_t i = 0; i < bank_.size(); ++i) JudgeDetector(i, threshold, crossings);
    const float highest = std::ranges::max(sources_ | std::views::transform(&Source::surprise));
    correction_.Add(highest, in_alarm);
    for (size_t i = 0; i < sources(); ++i) {
      if (sources_[i].surprise == highest || IsLasting(i))
        surprise_ = std::max(surprise_, surprise(i));
    }
  }
  if (++rows_ % kStretchRows == 0) EndStretch();
  return crossings;
}

void Calibration::Restart(std::span<const uint32_t> channels) {
  if (departures_) departures_->Restart(channels);
  renewed_ += channels.size();
  if (2 * renewed_ <= baseline_.channels()) return;
  // Most of the stream has changed its nature, as when a cycle is first removed.
  for (size_t i = 0; i < bank_.size(); ++i) detector_tails_.Restart(i);
  surge_tail_.Restart(0);
  next_fit_ = rows_;
}

bool Calibration::IsLasting(size_t source) const {
  return source < bank_.size() && bank_.spec(source).scoring == Scoring::kLasting;
}

float Calibration::Corrected(size_t source, float surprise) const {
  return IsLasting(source) ? std::max(surprise, correction_(surprise)) : correction_(surprise);
}

float Calibration::DetectorSurprise(size_t detector, uint32_t channel, float score) const {
  const Source& source = sources_[detector];
  if (!departures_) return score - source.charge;  // the user vouches for the theory
  return (source.channel_tails ? source.channel_tails->Surprise(channel, score)
                               : detector_tails_.Surprise(detector, score)) -
         source.charge;
}

void Calibration::JudgeDetector(size_t detector, float threshold, Crossings& crossings) {
  Source& source = sources_[detector];
  const std::span<const float> scores = bank_.evidence(detector);
  if (!bank_.running(detector) || !scores.empty()) source.surprise = -INFINITY;
  if (scores.empty()) return;
  if (source.channel_tails) {
    std::erase_if(source.notable, [&](uint32_t column) { return column >= baseline_.channels(); });
  } else {
    detector_tails_.Add(detector, scores[0]);
    source.notable.assign(scores[0] - source.charge > kLeastSurprise ? 1 : 0, 0);
  }
  if (source.notable.empty()) return;
  const auto surprise = [&](uint32_t column) {
    return DetectorSurprise(detector, column, scores[column]);
  };
  uint32_t top = 0;
  for (const uint32_t column : source.notable) {
    if (const float own = surprise(column); own > source.surprise) {
      source.surprise = own;
      top = column;
    }
  }
  if (source.surprise + kMostUp <= threshold || Corrected(detector, source.surprise) <= threshold)
    return;
  std::erase_if(source.notable, [&](uint32_t column) {
    return 2 * surprise(column) + source.charge < source.surprise;
  });
  crossings.detectors.push_back({detector, &bank_.spec(detector), scores[top],
                                 Corrected(detector, source.surprise), source.notable});
}

void Calibration::JudgeDepartures(float threshold, bool in_alarm, Crossings& crossings) {
  if (!departures_) return;
  Source& single = sources_[bank_.size()];
  single.surprise = departures_->Step(baseline_, in_alarm) - single.charge;
  for (Departed one : departures_->notable()) {
    one.surprise = correction_(one.surprise - single.charge);
    if (one.surprise > threshold) crossings.departed.push_back(one);
  }
  if (!baseline_.HasScores()) return;
  const LearnedChannels& channels = *baseline_.learned();
  Source& surge = sources_.back();
  surge_tail_.Add(0, channels.surge());
  // A Gaussian common factor takes all of its channels past the cut at once, and is no rarer for
  // that.
  const float at_cut = static_cast<float>(baseline_.channels()) * kUsualSpreads * kUsualSpreads / 2;
  const float by_factor =
      (channels.surge() + at_cut) / baseline_.strongest_factor() + kNormalTailNats;
  surge.surprise = std::min(surge_tail_.Surprise(0, channels.surge()), by_factor) - surge.charge;
  const float surprise = correction_(surge.surprise);
  for (uint32_t i = 0; surprise > threshold && i < baseline_.channels(); ++i) {
    const float error = channels.plain_errors()[i];
    if (std::abs(error) > kUsualSpreads)
      crossings.surged.push_back({i, std::copysign(1.F, error), surprise});
  }
}

float Calibration::ChannelSurprise(uint32_t channel) const {
  float highest = 0;
  if (departures_) {
    highest = departures_->Rarest(baseline_, channel).surprise - sources_[bank_.size()].charge;
  } else if (const double z = baseline_.history(View::kResidual)[0][channel]; !std::isnan(z)) {
    highest = static_cast<float>(z * z / 2 + kNormalTailNats - std::log(2 * baseline_.channels()));
  }
  for (size_t i = 0; i < bank_.size(); ++i) {
    if (sources_[i].channel_tails && !bank_.evidence(i).empty())
      highest = std::max(highest, DetectorSurprise(i, channel, bank_.evidence(i)[channel]));
  }
  return correction_(highest);
}

float Calibration::SurpriseAt(std::string_view detector, uint32_t channel, float score) const {
  const size_t i = std::ranges::find(sources_, detector, &Source::name) - sources_.begin();
  return i < bank_.size() ? Corrected(i, DetectorSurprise(i, channel, score)) : 0;
}

void Calibration::EndStretch() {
  ForEachTask(baseline_.channels(), sources(), [&](size_t i) {
    if (std::optional<Tails>& tails = sources_[i].channel_tails) tails->EndStretch();
  });
  if (departures_) departures_->EndStretch();
  detector_tails_.EndStretch();
  surge_tail_.EndStretch();

  correction_.EndStretch();
}

float Calibration::Wildness() const {
  if (!departures_) return 0;
  const float suspected =
      baseline_.HasStructure()
          ? std::clamp(2 - 2 * static_cast<float>(rows_) / kProbationRows, 0.F, 1.F)
          : 0;
  return std::max(suspected, departures_->Wildness());
}

float Calibration::ShareOfFollowers() const {
  const Companions* companions = baseline_.companions();
  return companions == nullptr ? 0
                               : static_cast<float>(companions->links().size()) /
                                     static_cast<float>(baseline_.channels());
}

void Calibration::Fit() {
  renewed_ = 0;
  // Each time that the stream is a sixteenth older, within reason.
  next_fit_ = rows_ + kStretchRows * std::clamp<uint64_t>(rows_ / kStretchRows / 16, 1, 16);
  const float wildness = Wildness();

  std::vector<float> shares(bank_.size());
  for (size_t i = 0; i < bank_.size(); ++i) shares[i] = bank_.spec(i).share;
  const float kept = std::lerp(kTameShare, 1.F, wildness);
  shares.append_range(std::array{kept * kDepartureShare, kept * kept * kSurgeShare});
  float total = 0;
  for (size_t i = 0; i < sources(); ++i) total += running(i) ? shares[i] : 0;
  if (departures_ && baseline_.channels() == 1) total -= shares.back();
  ForEachTask(baseline_.channels(), sources(), [&](size_t i) {
    Source& source = sources_[i];
    source.charge = std::log(total / shares[i]);
    if (!source.channel_tails) return;
    source.charge += std::log(static_cast<float>(baseline_.channels()));
    source.channel_tails->Fit(bank_.spec(i).needs.history ? 1 : wildness,
                              kLeastChannelSurprise + source.charge);
  });
  if (departures_)
    departures_->Fit(baseline_, wildness, kLeastChannelSurprise + sources_[bank_.size()].charge);
  wild_channels_.clear();
  if (departures_ && wildness < 0.5F) wild_channels_ = departures_->WildChannels(baseline_);
  // Followers share their leaders' noise, which the theory of a set knows nothing of.
  detector_tails_.Fit(std::max(wildness, ShareOfFollowers()));
  surge_tail_.Fit(1);
  correction_.Fit({wildness, (1 - wildness) * kMostUp, departures_ ? kMostDown : 0, kTolerance});
}

void Calibration::EndAlarm(std::span<const uint32_t> channels, Ending ending) {
  if (departures_) departures_->EndAlarm(channels, ending);
  surge_tail_.EndCluster(0);
  correction_.EndAlarm(ending);
  if (ending == Ending::kNewNormal) next_fit_ = rows_;  // it may have a new spread
}

void Calibration::Persist(Archive& archive) {
  archive.Version("calibration", 1);
  if (!archive.Has("rows")) return;  // it can start afresh
  archive("rows", rows_)("next_fit", next_fit_)("renewed", renewed_)("correction", correction_);
  if (departures_) archive("departures", *departures_);
  archive.Channels("wild_channels", wild_channels_, baseline_.channels());
  surge_tail_.PersistColumn(archive, "surges", 0);
  for (size_t i = 0; i < sources(); ++i) {
    Source& source = sources_[i];
    const std::string name(source.name);
    if (!archive.Has(name + " charge")) {
      next_fit_ = 0;
      continue;
    }
    archive(name + " charge", source.charge)(name + " surprise", source.surprise);
    if (source.channel_tails) {
      archive(name, *source.channel_tails);
    } else if (i < bank_.size()) {
      detector_tails_.PersistColumn(archive, name, i);
    }
  }
  if (archive.map() != nullptr) next_fit_ = 0;
}

}  // namespace lockstep
