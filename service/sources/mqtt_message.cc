#include "service/sources/mqtt_message.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>
#include <mosquitto.h>

#include <algorithm>
#include <cmath>
#include <ranges>

#include "service/base/invalid.h"
#include "service/base/numbers.h"
#include "service/base/quoting.h"
#include "service/tables/json/objects.h"
#include "service/tables/time_reader.h"

namespace lockstep {
namespace {

bool IsOneOf(std::string_view text, std::initializer_list<const char*> words) {
  return std::ranges::any_of(words, [text](const char* word) {
    return absl::EqualsIgnoreCase({text.data(), text.size()}, word);
  });
}

// NaN for a value that is said to be missing.
std::optional<double> ReadValue(std::string_view text) {
  if (const std::optional<double> number = ParseNumber(text, {})) return number;
  if (IsOneOf(text, {"true", "on"})) return 1;
  if (IsOneOf(text, {"false", "off"})) return 0;
  return IsMissing(text) ? std::optional<double>(NAN) : std::nullopt;
}

// A time that nobody asked for counts only if it is beyond doubt: a device's uptime, or its local
// time in an unknown zone, would put every value in the wrong row.
absl::StatusOr<std::optional<Time>> ReadTime(const std::string& text, bool is_asked_for,
                                             const std::string& timezone) {
  TimeFormat format{.unit = ParseNumber(text, {}).and_then(EpochUnitOf), .timezone = timezone};
  const std::optional<WrittenTime> written = format.unit ? std::nullopt : ParseWrittenTime(text);
  const bool is_certain = format.unit || (written && (written->utc_offset || !timezone.empty()));
  if (!is_certain && !is_asked_for) return std::nullopt;
  const absl::StatusOr<Time> time = TimeReader(std::move(format)).Read(text);
  if (time.ok()) return *time;
  if (is_asked_for) return time.status();
  return std::nullopt;
}

bool IsTimeKey(const std::string& key, const MqttOptions& options) {
  return options.time_key.empty() ? IsOneOf(key, {"time", "timestamp", "ts"})
                                  : key == options.time_key;
}

absl::StatusOr<MqttValues> ReadObject(const std::string& payload, const MqttOptions& options,
                                      const std::string& timezone) {
  Input input(AsUtf8(payload));
  JsonKeys keys{.may_repeat = true};
  uint64_t lines = 0;
  std::vector<std::string> cells;
  SkipToJsonObject(input, lines);
  if (absl::Status status = ReadJsonObject(input, keys, lines, cells).status(); !status.ok())
    return status;
  std::vector<std::string> wanted = options.value_keys;
  if (wanted.empty() && keys.columns.contains("value")) wanted = {"value"};
  const bool is_asked_for = !options.time_key.empty();
  MqttValues read;
  for (const auto& [key, cell] : std::views::zip(keys.names, cells)) {
    if (IsTimeKey(key, options)) {
      const absl::StatusOr<std::optional<Time>> time = ReadTime(cell, is_asked_for, timezone);
      if (!time.ok()) return time.status();
      if (!read.time) read.time = *time;
    } else if (wanted.empty() || std::ranges::contains(wanted, key)) {
      if (const std::optional<double> value = ReadValue(cell))
        read.values.push_back({wanted.size() == 1 ? "" : key, *value});
    }
  }
  if (read.values.empty()) return Invalid("it has no value (see --value-key)");
  if (is_asked_for && !read.time) return Invalid("it has no {}", Quoted(options.time_key));
  return read;
}

}  // namespace

TopicFilter::TopicFilter(const std::string& text) {
  std::vector<std::string> levels = absl::StrSplit(text, '/');
  for (std::string& level : levels) {
    const bool is_named = level.size() > 2 && level.starts_with('{') && level.ends_with('}');
    names_.push_back(is_named ? level.substr(1, level.size() - 2) : "");
    if (is_named) level = "+";
  }
  filter_ = absl::StrJoin(levels, "/");
}

bool TopicFilter::Names(const std::string& label) const {
  return !label.empty() && std::ranges::contains(names_, label);
}

std::optional<Labels> TopicFilter::Match(const std::string& topic) const {
  bool matches = false;
  mosquitto_topic_matches_sub(filter_.c_str(), topic.c_str(), &matches);
  if (!matches) return std::nullopt;
  Labels labels;
  for (const auto& [name, level] : std::views::zip(names_, std::views::split(topic, '/'))) {
    if (!name.empty()) labels.emplace_back(name, std::string_view(level));
  }
  return labels;
}

absl::StatusOr<MqttValues> ReadPayload(const std::string& payload, const MqttOptions& options,
                                       const std::string& timezone) {
  const absl::string_view stripped = absl::StripAsciiWhitespace(payload);
  std::string_view text(stripped.data(), stripped.size());
  if (text.starts_with('{')) return ReadObject(payload, options, timezone);
  if (text.size() >= 2 && text.starts_with('"') && text.ends_with('"'))
    text = text.substr(1, text.size() - 2);
  if (const std::optional<double> value = ReadValue(text)) return MqttValues{{{"", *value}}};
  return Invalid("{} is not a number, true, false, on, off or a JSON object", Excerpt(text));
}

}  // namespace lockstep
