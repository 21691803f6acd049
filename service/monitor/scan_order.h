// The order in which a stream's channels are scanned: each group's channels side by side.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "lockstep/v1/config.pb.h"
#include "service/detect/regions/regions.h"

namespace lockstep {

// Groups come in the order of their first channels, then the channels that have no group. Within
// a group, channels keep their order.
class ScanOrder {
 public:
  explicit ScanOrder(const v1::StreamConfig& config);

  // The index in the config of the channel at each position.
  const std::vector<uint32_t>& columns() const { return columns_; }
  uint32_t PositionOf(size_t column) const { return positions_[column]; }
  const v1::Channel& ChannelAt(const v1::StreamConfig& config, size_t position) const {
    return config.channels(static_cast<int>(columns_[position]));
  }
  // Its names point into the config.
  using Positions = std::unordered_map<std::string_view, uint32_t>;
  Positions PositionsByName(const v1::StreamConfig& config) const;
  bool is_config_order() const { return is_config_order_; }

  // Its groups are every group and every parent of one, parents first.
  const Arrangement& arrangement() const { return arrangement_; }

  // The widest groups, and the sets, that have more than half of their channels among `positions`.
  std::vector<std::string> GroupsCovering(std::vector<uint32_t> positions) const;

 private:
  void FindSetsAndGrid(const v1::StreamConfig& config);

  std::vector<uint32_t> columns_;
  std::vector<uint32_t> positions_;
  bool is_config_order_;
  Arrangement arrangement_;
  std::vector<std::string> group_names_;
  std::vector<std::string> set_names_;
};

}  // namespace lockstep
