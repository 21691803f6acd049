#include "service/calibrate/departures.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <string>

#include "service/base/parallel.h"
#include "service/stats/normal.h"

namespace lockstep {
namespace {

// A departure of one spread is no news, however still the channel has been, and noise may have the
// tail of Student's t with eight degrees of freedom.
constexpr TailLaw kLaw = {.offset = 0.5F, .scale = 0.25F, .doubt = 2};
// Spikes come back by themselves, but a level that is held beyond all earlier ones seldom does.
constexpr TailLaw kHeldLevelLaw = {.offset = kLaw.offset, .scale = kLaw.scale, .doubt = 6};
// Where a stream is only suspected of being wild, a jump keeps a little of its Gaussian surprise.
// That is nothing at ten spreads, and decisive at fifty.
constexpr float kMostSuspected = 0.99F;
constexpr size_t kTests = 2 * kDepartures;
// In nats. On a wild stream there may be about twice as many real events as false alarms.
constexpr float kMostCorrection = 4;
constexpr float kDepartureTolerance = 1.2F;
// A record of x times the channel's range is (1 + x)^this times rarer than any new record.
constexpr float kRecordTail = 16;
// A channel that wanders sets smaller records all the time.
constexpr float kLeastRecord = 0.1F;
// On their worse side, Gaussian channels have a mean top surplus well under the first. A stream is
// wholly wild at twice that. One channel counts for at most the second.
constexpr float kTameSurplus = 0.5F;
constexpr float kLargestSurplus = 4;
// Twice that of Student's t with three degrees of freedom.
constexpr float kWildSurplus = 2.5F;
// A channel counts towards the stream's wildness sooner than it is set apart by itself.
constexpr float kStretchesToMeasure = 8;
constexpr float kStretchesToBeWild = 32;

float SignOf(size_t test) { return test % 2 == 0 ? 1 : -1; }
Departure KindOf(size_t test) { return static_cast<Departure>(test / 2); }

}  // namespace

DepartureTails::DepartureTails(size_t channels) : channels_(channels) {
  for (size_t test = 0; test < kTests; ++test)
    tails_.emplace_back(channels, KindOf(test) == kHeldLevel ? kHeldLevelLaw : kLaw, true);
}

float DepartureTails::Step(const Baseline& baseline, bool in_alarm) {
  const float* residuals = baseline.history(View::kResidual)[0];
  departed_.clear();
  ForEachTask(channels_, kTests, [&](size_t test) {
    const float* row = baseline.learned()->departures(KindOf(test));
    tails_[test].AddRow(row, SignOf(test), columns_[test]);
  });
  float highest = -INFINITY;
  for (size_t test = 0; test < kTests; ++test) {
    for (const uint32_t channel : columns_[test]) {
      // A channel that is not yet judged already gathers peaks.
      if (std::isnan(residuals[channel])) continue;
      const float size = baseline.learned()->departures(KindOf(test))[channel] * SignOf(test);
      const float surprise = tails_[test].Surprise(channel, size) - log_tests_;
      highest = std::max(highest, surprise);
      departed_.push_back({channel, SignOf(test), correction_(surprise)});
    }
  }
  if (baseline.HasScores()) correction_.Add(highest, in_alarm);
  return std::max(correction_(highest), AddRecords(*baseline.learned()));
}

// They are too few to have a tail of their own, or to be corrected for the rate of the others.
float DepartureTails::AddRecords(const LearnedChannels& learned) {
  float highest = -INFINITY;
  for (uint32_t i = 0; learned.largest_record() > kLeastRecord && i < channels_; ++i) {
    const Departed record = Record(learned, i);
    if (record.surprise > 0) departed_.push_back(record);
    highest = std::max(highest, record.surprise);
  }
  return highest;
}

Departed DepartureTails::Record(const LearnedChannels& learned, uint32_t channel) const {
  const float size = learned.records()[channel];
  if (std::abs(size) <= kLeastRecord) return {channel, 1, 0};
  // Any one of n rows is as likely as another to be the highest.
  const float rows = learned.references()[channel / kLanes].range_rows[channel % kLanes];
  return {
      channel, std::copysign(1.F, size),
      std::log(rows / static_cast<float>(channels_)) + kRecordTail * std::log1p(std::abs(size))};
}

Departed DepartureTails::Own(const Baseline& baseline, uint32_t channel) const {
  Departed rarest = {channel, 1, 0};
  if (std::isnan(baseline.history(View::kResidual)[0][channel])) return rarest;
  for (size_t test = 0; test < kTests; ++test) {
    const float size = baseline.learned()->departures(KindOf(test))[channel] * SignOf(test);
    if (const float surprise = tails_[test].Surprise(channel, size); surprise > rarest.surprise)
      rarest = {channel, SignOf(test), surprise};
  }
  return rarest;
}

Departed DepartureTails::Rarest(const Baseline& baseline, uint32_t channel) const {
  Departed rarest = Own(baseline, channel);
  rarest.surprise = correction_(rarest.surprise - log_tests_);
  return std::ranges::max(rarest, Record(*baseline.learned(), channel), {}, &Departed::surprise);
}

float DepartureTails::Score(const Baseline& baseline, uint32_t channel) const {
  const Departed rarest = Own(baseline, channel);
  const double tail = kTests / 2.0 * std::exp(-static_cast<double>(rarest.surprise));
  if (tail >= 0.5) return 0;
  return rarest.sign * static_cast<float>(std::isnormal(tail) ? NormalScore(tail)
                                                              : std::sqrt(2 * rarest.surprise));
}

void DepartureTails::EndStretch() {
  ForEachTask(channels_, kTests, [&](size_t test) { tails_[test].EndStretch(); });
  correction_.EndStretch();
  surplus_ -= surplus_ / kLaw.memory;
}

// Whether its typical peaks are far from Gaussian ones. A flag or a count has too few, but those of
// a channel with no ties are only low because its variance is out of date.
bool DepartureTails::IsWild(const Baseline& baseline, uint32_t channel) const {
  const Tails& up = tails_[2 * kJump];
  const Tails& down = tails_[2 * kJump + 1];
  const auto [least, most] = std::minmax({up.surplus(channel), down.surplus(channel)});
  return up.stretches(channel) > kStretchesToBeWild &&
         (most > kWildSurplus ||
          (least < -kWildSurplus && baseline.learned()->IsDithered(channel)));
}

void DepartureTails::MeasureWildness(const Baseline& baseline) {
  const Tails& up = tails_[2 * kJump];
  const Tails& down = tails_[2 * kJump + 1];
  float sum = 0;
  float count = 0;

  for (uint32_t i = 0; i < channels_; ++i) {
    if (up.stretches(i) < kStretchesToMeasure) continue;
    sum += IsWild(baseline, i)
               ? kLargestSurplus
               : std::clamp(std::max(up.TopSurplus(i), down.TopSurplus(i)), -1.F, kLargestSurplus);
    ++count;
  }
  if (count == 0) return;
  // One channel's has a standard error of about 1, and a common factor's share does not average
  // out.
  const float shared = std::min(baseline.strongest_factor() / count, 1.F);
  const float error = std::sqrt(1 / count + (1 - 1 / count) * shared * shared);
  surplus_ = std::max(surplus_, sum / count - 2.5F * error);
}

float DepartureTails::Wildness() const { return std::clamp(surplus_ / kTameSurplus - 1, 0.F, 1.F); }

std::vector<uint32_t> DepartureTails::WildChannels(const Baseline& baseline) const {
  std::vector<uint32_t> wild;
  for (uint32_t i = 0; i < channels_; ++i) {
    if (IsWild(baseline, i)) wild.push_back(i);
  }
  return wild;
}

void DepartureTails::Fit(const Baseline& baseline, float wildness, float floor) {
  // On a wild stream a channel's kinds of departure come together, and count as one test.
  log_tests_ = std::log(static_cast<float>(channels_)) + (1 - wildness) * std::log(float{kTests});
  const float jumps = std::max(Wildness(), kMostSuspected * wildness);
  const ReferenceBlock& first = baseline.learned()->references().front();
  ForEachTask(channels_, kTests, [&](size_t test) {
    // Only a forecast's error has a Gaussian theory.
    tails_[test].Fit(
        KindOf(test) == kJump ? jumps : 1, floor + log_tests_,
        {first.variances[kDepartsFrom[KindOf(test)]].data(), sizeof(first) / sizeof(float)});
  });
  MeasureWildness(baseline);
  correction_.Fit({1, 0, kMostCorrection, wildness * kDepartureTolerance});
}

void DepartureTails::EndAlarm(std::span<const uint32_t> channels, Ending ending) {
  for (Tails& tails : tails_) {
    for (const uint32_t channel : channels) tails.EndCluster(channel);
  }
  correction_.EndAlarm(ending);
}

void DepartureTails::Restart(std::span<const uint32_t> channels) {
  for (const uint32_t channel : channels) {
    for (Tails& tails : tails_) tails.Restart(channel);
  }
}

void DepartureTails::Persist(Archive& archive) {
  archive.Version("departures", 1);
  archive("log_tests", log_tests_)("surplus", surplus_)("correction", correction_);
  for (size_t test = 0; test < kTests; ++test) {
    const std::string name =
        std::string(kDepartureNames[KindOf(test)]) + (SignOf(test) > 0 ? " up" : " down");
    if (archive.Has(name)) archive(name, tails_[test]);
  }
}

}  // namespace lockstep
