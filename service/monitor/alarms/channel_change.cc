#include "service/monitor/alarms/channel_change.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

namespace lockstep {

ChannelChange::ChannelChange(const Baseline& baseline, uint32_t position, uint64_t onset,
                             const Timeline& timeline)
    : channel(position), onset_(onset), expectation_(baseline.Expect(position)) {
  const uint64_t row = timeline.rows() - 1;
  const auto offset = [&](size_t age) {
    const Reading reading = baseline.Read(channel, age);
    return (reading.value - reading.cycles - expectation_.level) / expectation_.spread;
  };
  // A channel that is far off is dated by itself, by the CUSUM of its being so.
  const size_t known = std::min<uint64_t>(baseline.known_rows(), row + 1);
  double furthest = 0;
  for (size_t age = 0; age < std::min<uint64_t>(row + 1 - onset + kHeldRows, known); ++age) {
    if (std::abs(offset(age)) > std::abs(furthest)) furthest = offset(age);
  }
  double total = 0;
  double most = 0;
  for (size_t age = 0; std::abs(furthest) > kUsualSpreads + 1 && age < known; ++age) {
    if (std::isnan(offset(age))) continue;
    total += std::min<double>(offset(age) * std::copysign(1, furthest), 2 * kUsualSpreads) -
             (kUsualSpreads - 1);
    if (total <= most) continue;
    most = total;
    onset_ = row - age;
  }
  for (size_t age = std::min<uint64_t>(row + 1 - onset_, known); age-- > 0;)
    Add(baseline.Read(channel, age), Raises::kMean);
  onset_time_ = timeline.TimeOf(onset_).value_or(Time::min());
  if (told_.rows == 0) told_.rows = 1;
}

bool ChannelChange::Step(const Baseline& baseline, std::optional<Raises> event) {
  const Reading reading = baseline.Read(channel, 0);
  Add(reading, event);
  return !std::isnan(reading.value);
}

void ChannelChange::Add(const Reading& reading, std::optional<Raises> event) {
  const double offset = reading.value - reading.cycles - expectation_.level;
  if (std::isnan(offset)) return;
  running_ = {running_.rows + 1, running_.offsets + offset, running_.sizes + std::abs(offset),
              running_.cycles + reading.cycles};
  if (std::abs(offset) > std::abs(largest_)) largest_ = offset;
  const bool far = std::abs(offset) > kUsualSpreads * expectation_.spread;
  far_rows_ += far ? 1 : 0;
  const double level = reading.value - reading.cycles;
  const bool was_displaced = displaced();
  if (!far || (level >= expectation_.lowest && level <= expectation_.highest)) {
    // The surplus lets a stray value pass, or an alarm on many channels would never close.
    quiet_ = std::min(quiet_ + 1, 1.5F * kQuietRows);
  } else {
    quiet_ = returns_ > 0 ? std::max(quiet_ - 1, 0.F) : std::min(quiet_, kQuietRows) / 2;
  }
  returns_ += was_displaced && !displaced() ? 1 : 0;
  // The figures stop at the last row of the event, so that the quiet after it does not dilute them.
  const bool faint = std::abs(told_.offsets) <= kUsualSpreads * expectation_.spread * told_.rows;
  if ((far && returns_ == 0) || (event && faint) || event == Raises::kVariance) told_ = running_;
}

std::optional<double> ChannelChange::FaultLevel() const {
  const double level = expectation_.level + shift();
  const double edge =
      std::clamp(level, expectation_.lowest, std::max(expectation_.lowest, expectation_.highest));
  if (!(std::abs(level - edge) > (expectation_.highest - expectation_.lowest) / 2))
    return std::nullopt;
  return std::midpoint(level, edge);
}

bool ChannelChange::IsSpread() const {
  return far_rows_ > 2 && std::abs(told_.offsets) < told_.sizes / 2;
}

bool ChannelChange::IsShifted() const {
  return told_.rows >= kQuietRows && std::abs(shift()) > kUsualSpreads * expectation_.spread;
}

namespace {

// Writes a channel's values from that age back, centred and of length 1. False if they are all
// alike.
bool ReadUnitVector(const Baseline& baseline, uint32_t channel, size_t first_age,
                    std::span<double> values) {
  double total = 0;
  double present = 0;
  baseline.ReadValues(channel, first_age, values);
  for (const double value : values) {
    if (std::isnan(value)) continue;
    total += value;
    ++present;
  }
  const double mean = total / present;
  double squares = 0;
  for (double& value : values) {
    value = std::isnan(value) ? 0 : value - mean;
    squares += value * value;
  }
  if (!(squares > 0)) return false;
  const double scale = 1 / std::sqrt(squares);
  for (double& value : values) value *= scale;
  return true;
}

// Adds up the members' signed unit vectors, which holds all their products. Returns how many had
// one.
double AddUnitVectors(const Baseline& baseline, std::span<const Member> members, size_t first_age,
                      std::span<double> sums) {
  std::vector<double> values(sums.size());
  double count = 0;
  for (const Member member : members) {
    if (!ReadUnitVector(baseline, member.channel, first_age, values)) continue;
    for (size_t i = 0; i < values.size(); ++i) sums[i] += member.sign * values[i];
    ++count;
  }
  return count;
}

}  // namespace

std::vector<Member> AlignSigns(const Baseline& baseline, std::vector<Member> members, size_t rows) {
  std::vector<double> sums(std::min(rows, baseline.known_rows()));
  std::vector<double> values(sums.size());
  AddUnitVectors(baseline, members, 0, sums);
  for (Member& member : members) {
    if (!ReadUnitVector(baseline, member.channel, 0, values)) continue;
    // Its product with itself is 1.
    if (member.sign * std::inner_product(values.begin(), values.end(), sums.begin(), 0.0) >= 1)
      continue;
    member.sign = -member.sign;
    for (size_t i = 0; i < values.size(); ++i) sums[i] += 2 * member.sign * values[i];
  }
  return members;
}

float MeanCorrelation(const Baseline& baseline, std::span<const Member> members, size_t first_age,
                      size_t end_age) {
  end_age = std::min(end_age, baseline.known_rows());
  if (first_age + 2 >= end_age) return kMissing;
  std::vector<double> sums(end_age - first_age);
  const double count = AddUnitVectors(baseline, members, first_age, sums);
  const double length = std::inner_product(sums.begin(), sums.end(), sums.begin(), 0.0);
  return count > 1 ? static_cast<float>((length - count) / (count * (count - 1))) : kMissing;
}

}  // namespace lockstep
