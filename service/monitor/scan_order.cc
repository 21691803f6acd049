#include "service/monitor/scan_order.h"

#include <algorithm>
#include <limits>
#include <numeric>
#include <string_view>
#include <unordered_map>

#include "service/monitor/config.h"
#include "service/monitor/grid.h"

namespace lockstep {

ScanOrder::ScanOrder(const v1::StreamConfig& config) : columns_(config.channels_size()) {
  std::unordered_map<std::string_view, uint32_t> first_columns;
  std::vector<std::vector<uint32_t>> keys(columns_.size());
  for (int column = 0; column < config.channels_size(); ++column) {
    for (const std::string_view path : GroupAndParents(config.channels(column).group())) {
      keys[column].push_back(first_columns.try_emplace(path, column).first->second);
    }
    keys[column].push_back(std::numeric_limits<uint32_t>::max());
  }
  std::iota(columns_.begin(), columns_.end(), 0);
  std::ranges::stable_sort(columns_, [&](uint32_t a, uint32_t b) { return keys[a] < keys[b]; });
  positions_.resize(columns_.size());
  for (uint32_t position = 0; position < columns_.size(); ++position)
    positions_[columns_[position]] = position;
  is_config_order_ = std::ranges::is_sorted(columns_);

  std::unordered_map<std::string_view, size_t> indices;
  for (uint32_t position = 0; position < columns_.size(); ++position) {
    const v1::Channel& channel = ChannelAt(config, position);
    for (const std::string_view path : GroupAndParents(channel.group())) {
      const auto [entry, is_new] = indices.try_emplace(path, arrangement_.groups.size());
      if (is_new) {
        arrangement_.groups.push_back({position, position});
        group_names_.emplace_back(path);
      }
      ++arrangement_.groups[entry->second].end;
    }
  }
  arrangement_.channels = columns_.size();
  FindSetsAndGrid(config);
}

void ScanOrder::FindSetsAndGrid(const v1::StreamConfig& config) {
  std::unordered_map<std::string_view, size_t> indices;
  arrangement_.grid.shape = ParseGrid(config.settings().grid()).value_or(std::vector<uint32_t>());
  arrangement_.grid.positions.resize(arrangement_.grid.shape.empty() ? 0 : columns_.size());
  for (uint32_t position = 0; position < columns_.size(); ++position) {
    if (!arrangement_.grid.shape.empty())
      arrangement_.grid.positions[columns_[position]] = position;
    for (const std::string& name : ChannelAt(config, position).sets()) {
      const auto [entry, is_new] = indices.try_emplace(name, set_names_.size());
      if (is_new) {
        set_names_.push_back(name);
        arrangement_.sets.emplace_back();
      }
      std::vector<uint32_t>& set = arrangement_.sets[entry->second];
      if (set.empty() || set.back() != position) set.push_back(position);
    }
  }
}

std::vector<std::string> ScanOrder::GroupsCovering(std::vector<uint32_t> positions) const {
  std::ranges::sort(positions);
  std::vector<std::string> names;
  uint32_t covered = 0;
  for (size_t i = 0; i < arrangement_.groups.size(); ++i) {
    const Interval group = arrangement_.groups[i];
    if (group.begin < covered) continue;
    const auto inside = std::ranges::lower_bound(positions, group.end) -
                        std::ranges::lower_bound(positions, group.begin);
    if (2 * inside <= group.size()) continue;
    names.push_back(group_names_[i]);
    covered = group.end;
  }
  for (size_t i = 0; i < set_names_.size(); ++i) {
    const auto named = [&](uint32_t position) {
      return std::ranges::binary_search(positions, position);
    };
    if (2 * std::ranges::count_if(arrangement_.sets[i], named) > std::ssize(arrangement_.sets[i]))
      names.push_back(set_names_[i]);
  }
  return names;
}

ScanOrder::Positions ScanOrder::PositionsByName(const v1::StreamConfig& config) const {
  Positions positions(columns_.size());
  for (uint32_t position = 0; position < columns_.size(); ++position)
    positions[ChannelAt(config, position).name()] = position;
  return positions;
}

}  // namespace lockstep
