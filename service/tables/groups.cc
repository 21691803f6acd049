#include "service/tables/groups.h"

#include <absl/strings/ascii.h>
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

struct Columns {
  size_t channel = 0;
  std::optional<size_t> group = 1;
  std::optional<size_t> transform;
  std::optional<size_t> direction;
  std::optional<size_t> min_shift;
  std::optional<size_t> sets;
  uint64_t header_line = 0;
};

// "Min shift" and "min-shift" give "MIN_SHIFT".
std::string Constant(std::string_view text) {
  std::string constant = absl::AsciiStrToUpper(std::string(text));
  std::ranges::replace_if(constant, [](char c) { return c == ' ' || c == '-'; }, '_');
  return constant;
}

Columns FindColumns(const Sample& sample) {
  for (const TextRecord& record : sample.records) {
    const auto column = [&record](std::string_view name) -> std::optional<size_t> {
      const auto found = std::ranges::find(record.cells, name, Constant);
      if (found == record.cells.end()) return std::nullopt;
      return found - record.cells.begin();
    };
    const std::optional<size_t> channel = column("CHANNEL");
    if (!channel) continue;
    const Columns named{*channel,
                        column("GROUP"),
                        column("TRANSFORM"),
                        column("DIRECTION"),
                        column("MIN_SHIFT"),
                        column("SETS"),
                        record.line};
    if (named.group || named.transform || named.direction || named.min_shift || named.sets)
      return named;
  }
  return {};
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

absl::Status SetMinShift(std::string_view cell, v1::Channel& channel) {
  const std::optional<double> with_point = ParseNumber(cell, {.mark = '.'});
  const std::optional<double> number = with_point ? with_point : ParseNumber(cell, {.mark = ','});
  const size_t comma = cell.find(',');
  if (number && comma != std::string_view::npos && comma + 4 == cell.size() && cell[0] != '0') {
    return Invalid(
        "the comma in min_shift {} may mark decimals or thousands; write it with a point or with "
        "neither",
        Excerpt(cell));
  }
  const double size = IsMissing(cell) ? 0 : number.value_or(-1);
  if (!std::isfinite(size) || size < 0 || cell.find('%') != std::string_view::npos) {
    return Invalid("min_shift is a number from 0 up, in the channel's units, not {}",
                   Excerpt(cell));
  }
  channel.set_min_shift(size);
  return absl::OkStatus();
}

absl::Status ReadLine(const RecordReader& records, const Columns& columns, v1::Channel& channel) {
  const auto cell = [&records](size_t column) -> std::string_view {
    return column < records.cells().size() ? records.cells()[column] : "";
  };
  if (columns.group) {
    absl::Status status = CheckUtf8(cell(*columns.group), records.line());
    if (!status.ok()) return status;
    channel.set_group(std::string(cell(*columns.group)));
  }
  if (columns.sets) {
    absl::Status status = CheckUtf8(cell(*columns.sets), records.line());
    if (!status.ok()) return status;
    channel.clear_sets();
    for (const auto set :
         absl::StrSplit(std::string(cell(*columns.sets)), '|', absl::SkipWhitespace())) {
      channel.add_sets(std::string(absl::StripAsciiWhitespace(set)));
    }
  }
  absl::Status status;
  if (columns.transform) status.Update(SetTransform(cell(*columns.transform), channel));
  if (columns.direction) status.Update(SetDirection(cell(*columns.direction), channel));
  if (columns.min_shift) status.Update(SetMinShift(cell(*columns.min_shift), channel));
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

}  // namespace lockstep
