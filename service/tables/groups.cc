#include "service/tables/groups.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <cmath>
#include <format>
#include <optional>
#include <string_view>
#include <unordered_map>

#include "service/base/errors.h"
#include "service/base/invalid.h"
#include "service/base/numbers.h"
#include "service/base/quoting.h"
#include "service/tables/csv/records.h"
#include "service/tables/filters.h"
#include "service/tables/input.h"

namespace lockstep {
namespace {

std::string Lower(std::string_view text) { return absl::AsciiStrToLower(std::string(text)); }

// Finds a channel by its name or, failing that, by its name in another letter case.
class ChannelIndex {
 public:
  explicit ChannelIndex(const v1::StreamConfig& config) {
    for (int i = 0; i < config.channels_size(); ++i) {
      exact_[config.channels(i).name()] = i;
      const auto [entry, is_new] = folded_.emplace(Lower(config.channels(i).name()), i);
      if (!is_new) entry->second = std::nullopt;
    }
  }

  std::optional<int> Find(std::string_view name) const {
    if (const auto found = exact_.find(name); found != exact_.end()) return found->second;
    const auto found = folded_.find(Lower(name));
    return found == folded_.end() ? std::nullopt : found->second;
  }

 private:
  std::unordered_map<std::string_view, int> exact_;
  std::unordered_map<std::string, std::optional<int>> folded_;
};

using Setter = absl::Status (*)(std::string_view cell, v1::Channel& channel);

struct Columns {
  size_t channel = 0;
  std::vector<std::pair<size_t, Setter>> rules;
  uint64_t header_line = 0;
};

// "Min shift" and "min-shift" give "MIN_SHIFT".
std::string Constant(std::string_view text) {
  std::string constant = absl::AsciiStrToUpper(std::string(text));
  std::ranges::replace_if(constant, [](char c) { return c == ' ' || c == '-'; }, '_');
  return constant;
}

absl::Status SetTransform(std::string_view cell, v1::Channel& channel) {
  v1::Transform transform = v1::TRANSFORM_UNSPECIFIED;
  if (!cell.empty() && !v1::Transform_Parse("TRANSFORM_" + Constant(cell), &transform)) {
    return Invalid("a transform is none, diff, log-return or counter, not {}", Excerpt(cell));
  }
  channel.set_transform(transform);
  return absl::OkStatus();
}

absl::Status SetDirection(std::string_view cell, v1::Channel& channel) {
  v1::Direction direction = v1::DIRECTION_UNSPECIFIED;
  if (!cell.empty() && Constant(cell) != "BOTH" &&
      !v1::Direction_Parse("DIRECTION_" + Constant(cell), &direction)) {
    return Invalid("a direction is up, down or both, not {}", Excerpt(cell));
  }
  channel.set_direction(direction);
  return absl::OkStatus();
}

// Nothing for an empty cell.
absl::StatusOr<std::optional<double>> ReadAmount(std::string_view column, std::string_view cell) {
  // A spreadsheet's error must not pass for the absence of a limit.
  if (IsMissing(cell) && !cell.starts_with('#')) return std::nullopt;
  const std::optional<double> with_point = ParseNumber(cell, {.mark = '.'});
  const std::optional<double> number = with_point ? with_point : ParseNumber(cell, {.mark = ','});
  const size_t comma = cell.find(',');
  if (number && comma != std::string_view::npos && comma + 4 == cell.size() && cell[0] != '0') {
    return Invalid(
        "the comma in {} {} may mark decimals or thousands; write it with a point or with neither",
        column, Excerpt(cell));
  }
  const bool may_be_negative = column != "min_shift";
  if (number && std::isfinite(*number) && (may_be_negative || *number >= 0) && !cell.contains('%'))
    return number;
  return Invalid("{} is a number{}, in the channel's units, not {}", column,
                 may_be_negative ? "" : " from 0 up", Excerpt(cell));
}

absl::Status SetMinShift(std::string_view cell, v1::Channel& channel) {
  const auto amount = ReadAmount("min_shift", cell);
  channel.set_min_shift(amount.value_or(std::nullopt).value_or(0));
  return amount.status();
}

absl::Status SetLowest(std::string_view cell, v1::Channel& channel) {
  const auto amount = ReadAmount("lowest", cell);
  const std::optional<double> limit = amount.value_or(std::nullopt);
  limit ? channel.set_lowest(*limit) : channel.clear_lowest();
  return amount.status();
}

absl::Status SetHighest(std::string_view cell, v1::Channel& channel) {
  const auto amount = ReadAmount("highest", cell);
  const std::optional<double> limit = amount.value_or(std::nullopt);
  limit ? channel.set_highest(*limit) : channel.clear_highest();
  return amount.status();
}

absl::Status SetInput(std::string_view cell, v1::Channel& channel) {
  bool input = false;
  if (!cell.empty() && !absl::SimpleAtob(std::string(cell), &input))
    return Invalid("input is yes or no, not {}", Excerpt(cell));
  input ? channel.set_input(true) : channel.clear_input();
  return absl::OkStatus();
}

absl::Status SetGroup(std::string_view cell, v1::Channel& channel) {
  channel.set_group(std::string(cell));
  return absl::OkStatus();
}

absl::Status SetPeers(std::string_view cell, v1::Channel& channel) {
  channel.set_peers(std::string(cell));
  return absl::OkStatus();
}

absl::Status SetSets(std::string_view cell, v1::Channel& channel) {
  channel.clear_sets();
  for (const auto set : absl::StrSplit(std::string(cell), '|', absl::SkipWhitespace()))
    channel.add_sets(std::string(absl::StripAsciiWhitespace(set)));
  return absl::OkStatus();
}

Columns FindColumns(const Sample& sample) {
  static const std::map<std::string, Setter> kSetters = {
      {"GROUP", SetGroup},        {"TRANSFORM", SetTransform}, {"DIRECTION", SetDirection},
      {"MIN_SHIFT", SetMinShift}, {"SETS", SetSets},           {"LOWEST", SetLowest},
      {"HIGHEST", SetHighest},    {"INPUT", SetInput},         {"PEERS", SetPeers}};
  for (const TextRecord& record : sample.records) {
    const auto column = [&record](std::string_view name) -> size_t {
      return std::ranges::find(record.cells, name, Constant) - record.cells.begin();
    };
    Columns named = {.channel = column("CHANNEL"), .header_line = record.line};
    for (const auto& [name, set] : kSetters) {
      if (column(name) < record.cells.size()) named.rules.emplace_back(column(name), set);
    }
    if (named.channel < record.cells.size() && !named.rules.empty()) return named;
  }
  return {.rules = {{1, SetGroup}}};
}

absl::Status ReadLine(const RecordReader& records, const Columns& columns, v1::Channel& channel) {
  absl::Status status;
  for (const auto& [column, set] : columns.rules) {
    const std::string_view cell = column < records.cells().size() ? records.cells()[column] : "";
    if (absl::Status utf8 = CheckUtf8(cell, records.line()); !utf8.ok()) return utf8;
    status.Update(set(cell, channel));
  }
  return status.ok() ? status : ErrorAt(std::format("line {}", records.line()), status);
}

absl::StatusOr<Groups> ReadRecords(RecordReader& records, const Columns& columns,
                                   const v1::StreamConfig& config) {
  const ChannelIndex index(config);
  Groups groups;
  bool says_anything = false;
  while (records.Next()) {
    const auto& cells = records.cells();
    if (records.line() <= columns.header_line || columns.channel >= cells.size()) continue;
    const std::string_view name = cells[columns.channel];
    const std::optional<int> position = index.Find(name);
    if (!position) {
      groups.unknown_channels.emplace_back(name);
      continue;
    }
    v1::Channel channel = config.channels(*position);
    if (absl::Status status = ReadLine(records, columns, channel); !status.ok()) return status;
    const auto [listed, is_new] = groups.channels.emplace(*position, channel);
    if (!is_new && listed->second.SerializeAsString() != channel.SerializeAsString()) {
      return Invalid(
          "line {}: channel {} already has another group or rule; nest groups as plant/line, or "
          "list overlapping ones as a|b in a column named sets",
          records.line(), Excerpt(name));
    }
    says_anything |= columns.header_line > 0 || !channel.group().empty();
  }
  if (!records.status().ok()) return records.status();
  if (says_anything) return groups;
  return Invalid("expected lines of channel,group, but none gives a group to a channel such as {}",
                 Excerpt(config.channels(0).name()));
}

}  // namespace

absl::StatusOr<Groups> ReadGroups(const std::string& path, const v1::StreamConfig& config,
                                  const std::string& encoding) {
  absl::StatusOr<Input> input = Input::Open(path);
  if (!input.ok()) return input.status();
  if (absl::Status status = DecodeText(*input, encoding); !status.ok()) return status;
  const absl::StatusOr<Sample> sample = PeekSample(*input, std::nullopt);
  if (!sample.ok()) return sample.status();
  RecordReader records(*input, sample->dialect);
  return ReadRecords(records, FindColumns(*sample), config);
}

absl::StatusOr<std::vector<std::string>> ApplyGroups(const std::string& path,
                                                     const std::string& encoding,
                                                     v1::StreamConfig& config) {
  const absl::StatusOr<Groups> groups = ReadGroups(path, config, encoding);
  if (!groups.ok()) return ErrorAt(path, groups.status());
  for (const auto& [position, channel] : groups->channels)
    *config.mutable_channels(position) = channel;
  return groups->unknown_channels;
}

}  // namespace lockstep
