#include "service/ingest/groups.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <optional>
#include <string_view>
#include <unordered_map>

#include "service/ingest/input.h"
#include "service/ingest/message.h"
#include "service/ingest/records.h"

namespace lockstep {
namespace {

std::string Lower(std::string_view text) { return absl::AsciiStrToLower(std::string(text)); }

// Finds a channel by its name or, failing that, by its name in another letter case.
class ChannelIndex {
 public:
  explicit ChannelIndex(const std::vector<std::string>& channels) {
    for (size_t i = 0; i < channels.size(); ++i) {
      exact_[channels[i]] = i;
      const auto [entry, is_new] = folded_.emplace(Lower(channels[i]), i);
      if (!is_new) entry->second = std::nullopt;
    }
  }

  std::optional<size_t> Find(std::string_view name) const {
    if (const auto found = exact_.find(name); found != exact_.end()) return found->second;
    const auto found = folded_.find(Lower(name));
    return found == folded_.end() ? std::nullopt : found->second;
  }

 private:
  std::unordered_map<std::string_view, size_t> exact_;
  std::unordered_map<std::string, std::optional<size_t>> folded_;
};

struct GroupColumns {
  size_t channel = 0;
  size_t group = 1;
  uint64_t header_line = 0;
};

GroupColumns FindColumns(const Sample& sample) {
  for (const Record& record : sample.records) {
    const auto column = [&record](std::string_view name) -> size_t {
      return std::ranges::find(record.cells, name, Lower) - record.cells.begin();
    };
    const GroupColumns named{column("channel"), column("group"), record.line};
    if (std::max(named.channel, named.group) < record.cells.size()) return named;
  }
  return {};
}

absl::StatusOr<Groups> ReadRecords(RecordReader& records, const GroupColumns& columns,
                                   const std::vector<std::string>& channels) {
  const ChannelIndex index(channels);
  Groups groups{.of_channel = std::vector<std::string>(channels.size())};
  bool any_grouped = false;
  while (records.Next()) {
    const auto& cells = records.cells();
    if (records.line() <= columns.header_line || columns.channel >= cells.size()) continue;
    const std::string_view name = cells[columns.channel];
    const std::optional<size_t> channel = index.Find(name);
    if (!channel) {
      groups.unknown_channels.emplace_back(name);
      continue;
    }
    const std::string_view group = columns.group < cells.size() ? cells[columns.group] : "";
    if (absl::Status status = CheckUtf8(group, records.line()); !status.ok()) return status;
    std::string& assigned = groups.of_channel[*channel];
    if (!assigned.empty() && assigned != group) {
      return Invalid("line {}: channel {} is already in group {}; nest groups as plant/line",
                     records.line(), Excerpt(name), Excerpt(assigned));
    }
    assigned = group;
    any_grouped |= !group.empty();
  }
  if (!records.status().ok()) return records.status();
  if (any_grouped) return groups;
  return Invalid("expected lines of channel,group, but none gives a group to a channel such as {}",
                 Excerpt(channels.front()));
}

}  // namespace

absl::StatusOr<Groups> ReadGroups(const std::string& path, const std::vector<std::string>& channels,
                                  const std::string& encoding) {
  absl::StatusOr<Input> input = Input::Open(path);
  if (!input.ok()) return input.status();
  if (absl::Status status = input->DecodeText(encoding); !status.ok()) return status;
  const absl::StatusOr<Sample> sample = PeekSample(*input, std::nullopt);
  if (!sample.ok()) return sample.status();
  RecordReader records(*input, sample->dialect);
  return ReadRecords(records, FindColumns(*sample), channels);
}

}  // namespace lockstep
