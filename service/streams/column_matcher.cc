#include "service/streams/column_matcher.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>

#include "service/base/invalid.h"

namespace lockstep {
namespace {

double ValueAt(const std::string& doubles, size_t index) {
  double value = 0;
  std::memcpy(&value, doubles.data() + index * sizeof(value), sizeof(value));
  return value;
}

std::vector<bool> ColumnsWithValues(const v1::Batch& batch) {
  std::vector<bool> has_value(batch.columns_size());
  const v1::PackedTicks& ticks = batch.packed_ticks();
  for (int i = 0; i < ticks.values_size(); ++i) {
    if (!std::isnan(ticks.values(i))) has_value[ticks.columns(i)] = true;
  }
  const std::string& doubles = batch.packed().doubles();
  for (size_t i = 0; i < doubles.size() / sizeof(double); ++i) {
    if (!std::isnan(ValueAt(doubles, i))) has_value[i % has_value.size()] = true;
  }
  return has_value;
}

// Someone has set a limit or a rule, which would be lost with the channel.
bool HasRules(v1::Channel channel) {
  channel.clear_name();
  channel.clear_group();
  channel.clear_peers();
  channel.clear_transform();
  return channel.ByteSizeLong() > 0;
}

bool Differs(const std::string& given, const std::string& own) {
  return !given.empty() && given != own;
}

}  // namespace

absl::Status ColumnMatcher::Check(const v1::Batch& batch) {
  const size_t width = batch.columns_size();
  const v1::PackedRows& packed = batch.packed();
  if (!batch.channels().empty() || !batch.rows().empty() || !batch.ticks().empty() ||
      packed.has_floats())
    return Invalid("`columns` go with packed doubles or packed ticks, and not with `channels`");
  if (batch.has_packed() &&
      (packed.width() != width || packed.doubles().size() % (width * sizeof(double)) != 0))
    return Invalid("each row must have a value for each of the {} `columns`", width);
  return CheckPackedTicks(batch.packed_ticks(), width);
}

void ColumnMatcher::FindPlaces(const v1::Batch& batch, const StreamState& state) {
  if (std::exchange(layout_, state.layout()) != state.layout()) {
    by_name_.clear();
    for (const v1::Channel& channel : state.monitor().config().channels())
      by_name_.emplace(channel.name(), by_name_.size());
  }
  places_.clear();
  for (const v1::Channel& column : batch.columns()) {
    const auto found = by_name_.find(column.name());
    places_.push_back(found == by_name_.end() ? kAbsent : found->second);
  }
}

ColumnMatcher::Changes ColumnMatcher::Match(const v1::Batch& batch, const StreamState& state) {
  FindPlaces(batch, state);
  const std::vector<bool> has_value = ColumnsWithValues(batch);
  Changes changes;
  if (std::exchange(rows_, state.monitor().rows()) != state.monitor().rows())
    changes.retirement = Retirement(has_value, state);
  for (int i = 0; i < batch.columns_size(); ++i) {
    if (!has_value[i]) continue;
    const v1::Channel& column = batch.columns(i);
    if (places_[i] == kAbsent) {
      *changes.additions.add_put_channels() = column;
      continue;
    }
    const v1::Channel& own = state.monitor().config().channels(places_[i]);
    const bool gives_transform = column.transform() != v1::TRANSFORM_UNSPECIFIED &&
                                 own.transform() == v1::TRANSFORM_UNSPECIFIED;
    if (!gives_transform && !Differs(column.group(), own.group()) &&
        !Differs(column.peers(), own.peers()))
      continue;
    v1::Channel& moved = *changes.additions.add_put_channels() = own;
    if (gives_transform) moved.set_transform(column.transform());
    if (!column.group().empty()) moved.set_group(column.group());
    if (!column.peers().empty()) moved.set_peers(column.peers());
  }
  return changes;
}

v1::UpdateStreamRequest ColumnMatcher::Retirement(const std::vector<bool>& has_value,
                                                  const StreamState& state) const {
  const auto& channels = state.monitor().config().channels();
  std::vector<bool> is_back(channels.size());
  for (size_t i = 0; i < places_.size(); ++i) {
    if (has_value[i] && places_[i] != kAbsent) is_back[places_[i]] = true;
  }
  v1::UpdateStreamRequest retirement;
  for (const size_t place : state.LongGone()) {
    const v1::Channel& channel = channels[static_cast<int>(place)];
    // A stream needs one channel.
    if (!is_back[place] && !HasRules(channel) &&
        retirement.retire_channels_size() + 1 < channels.size())
      retirement.add_retire_channels(channel.name());
  }
  return retirement;
}

absl::Status ColumnMatcher::Rewrite(v1::Batch& batch, const StreamState& state) {
  if (layout_ != state.layout()) FindPlaces(batch, state);
  batch.clear_columns();
  batch.set_layout(layout_);
  if (batch.has_packed_ticks()) {
    const v1::PackedTicks given = std::move(*batch.mutable_packed_ticks());
    v1::PackedTicks& ticks = *batch.mutable_packed_ticks() = {};
    for (int i = 0; i < given.values_size(); ++i) {
      const int place = places_[given.columns(i)];
      if (place == kAbsent) continue;
      ticks.add_columns(place);
      ticks.add_times(given.times(i));
      ticks.add_values(given.values(i));
    }
  }
  if (!batch.has_packed()) return absl::OkStatus();
  v1::PackedRows& packed = *batch.mutable_packed();
  const size_t width = by_name_.size();
  const size_t rows = packed.doubles().size() / sizeof(double) / places_.size();
  if (absl::Status status = CheckBatchSize(rows, width); !status.ok()) return status;
  std::vector<double> values(rows * width, NAN);
  for (size_t i = 0; i < rows * places_.size(); ++i) {
    const int place = places_[i % places_.size()];
    const double value = ValueAt(packed.doubles(), i);
    if (place != kAbsent && !std::isnan(value)) values[i / places_.size() * width + place] = value;
  }
  packed.set_width(width);
  packed.set_doubles(values.data(), values.size() * sizeof(double));
  return absl::OkStatus();
}

}  // namespace lockstep
