#include "service/sources/series.h"

#include <absl/strings/escaping.h>
#include <libdeflate.h>

#include <algorithm>
#include <format>

#include "service/base/names.h"
#include "service/base/quoting.h"
#include "service/base/wording.h"

namespace lockstep {
namespace {

bool IsPlain(std::string_view text) {
  bool plain = true;
  // With no early exit, so that it is vectorised.
  for (const char c : text) plain &= c >= ' ' && c <= '~' && c != '"' && c != '\'' && c != '\\';
  return plain;
}

std::string FitName(std::string name) {
  if (std::ranges::any_of(name, [](char c) { return (c & 0x80) != 0; })) name = AsUtf8(name);
  if (name.size() <= kMaxNameBytes) return name;
  const std::string mark = std::format("#{:08x}", libdeflate_crc32(0, name.data(), name.size()));
  return Shortened(name, kMaxNameBytes - mark.size()) + mark;
}

// Adds a level for each of the labels.
std::string Path(std::string path, const std::vector<std::string>& names, const Labels& labels) {
  for (const std::string& name : names) {
    std::string level(LabelValue(labels, name));
    std::ranges::replace(level, '/', '_');
    path.append(path.empty() ? "" : "/").append(level.empty() ? "-" : level);
  }
  return FitName(std::move(path));
}

}  // namespace

std::string_view LabelValue(const Labels& labels, std::string_view name) {
  const auto found = std::ranges::find(labels, name, &Labels::value_type::first);
  return found == labels.end() ? "" : found->second;
}

std::string SeriesName(std::string_view metric, Labels& labels) {
  if (!std::ranges::is_sorted(labels)) std::ranges::sort(labels);
  size_t bytes = metric.size() + 1;
  for (const auto& [key, value] : labels) bytes += key.size() + value.size() + 4;
  std::string name;
  name.reserve(bytes);
  name += metric;
  char before = '{';
  for (const auto& [key, value] : labels) {
    if (key == kMetricLabel) continue;
    name.append(1, std::exchange(before, ',')).append(key).append("=\"");
    IsPlain(value) ? name += value : name += absl::Utf8SafeCEscape({value.data(), value.size()});
    name += '"';
  }
  if (before == ',') name += '}';
  return name;
}

std::string StreamOf(const Declaration& declaration, const Labels& labels) {
  return Path(declaration.name(), declaration.rules.stream_by, labels);
}

void DescribeChannel(const Declaration& declaration, std::string name, std::string_view metric,
                     const Labels& labels, v1::Channel& channel) {
  const LabelRules& rules = declaration.rules;
  channel.set_name(FitName(std::move(name)));
  if (!rules.group_by.empty()) channel.set_group(Path("", rules.group_by, labels));
  if (!rules.peers_by.empty()) channel.set_peers(Path(std::string(metric), rules.peers_by, labels));
  declaration.Complete(channel);
}

}  // namespace lockstep
