// A channel's first values, from which its units and its first model come.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "service/base/fields.h"
#include "service/baseline/channel_model.h"

namespace lockstep {

struct FirstModel {
  double origin;  // the channel's own units are (value - origin) / unit
  double unit;
  Memory<float> memory;
  Forecast<float> forecast;
  double age;  // values seen before the current one
};

class ChannelStart {
 public:
  static constexpr size_t kValues = 16;

  uint64_t seen() const { return seen_; }
  bool constant() const { return seen_ >= kValues && moves_ == 0; }

  // Returns the model that is to judge `value`, once there is one. A channel that has never moved
  // has no scale, so it waits for its first move, which that model then finds extreme. A move
  // before `ready_after` values would not be judged, and starts the count again.
  std::optional<FirstModel> Add(double value, uint64_t ready_after) {
    // Real streams have many constant channels, which come here on every row.
    if (!constant() || value != values_[0]) return AddOther(value, ready_after);
    ++seen_;
    return std::nullopt;
  }

 private:
  std::optional<FirstModel> AddOther(double value, uint64_t ready_after);
  FirstModel FromValues() const;
  FirstModel FromFirstMove(double value) const;

  uint64_t seen_ = 0;
  uint64_t moves_ = 0;
  std::array<double, kValues> values_{};

  LOCKSTEP_FIELDS(ChannelStart, seen_, moves_, values_)
};

}  // namespace lockstep
