#include "service/tables/table_fit.h"

#include <algorithm>
#include <limits>
#include <unordered_map>
#include <unordered_set>

#include "service/base/invalid.h"
#include "service/base/quoting.h"
#include "service/base/time.h"
#include "service/ingest/time_rules.h"
#include "service/monitor/config.h"
#include "service/options/settings.h"

namespace lockstep {
namespace {

std::unordered_map<std::string_view, const v1::Channel*> ByName(const v1::Stream& stream) {
  std::unordered_map<std::string_view, const v1::Channel*> channels;
  for (const v1::Channel& channel : stream.config().channels()) channels[channel.name()] = &channel;
  return channels;
}

// Fails if --groups gives the channel something that the stream does not.
absl::Status CheckChannelFits(const v1::Channel& given, const v1::Channel& actual) {
  if (!given.group().empty() && given.group() != actual.group()) {
    return Invalid("its channel {} is not in group {}, as --groups says", Excerpt(given.name()),
                   Excerpt(given.group()));
  }
  v1::Channel merged = actual;
  if (given.sets_size() > 0) merged.clear_sets();
  merged.MergeFrom(given);
  if (merged.SerializeAsString() == actual.SerializeAsString()) return absl::OkStatus();
  return Invalid("its channel {} has another transform, rule or set than --groups says",
                 Excerpt(given.name()));
}

}  // namespace

absl::Status CheckSettings(const v1::Settings& settings) {
  v1::StreamConfig config;
  config.add_channels()->set_name("any");
  *config.mutable_settings() = settings;
  config.mutable_settings()->clear_grid();  // it can only be checked against the channels
  return CompleteConfig(std::move(config)).status();
}

absl::Status CheckHasTimes(const Table& table, const v1::Settings& settings) {
  if (NamesDays(settings) && !table.has_times())
    return Invalid("the table has no times, so it has no days for --holidays or --skip-days");
  const auto timed = SettingThatNeedsTimes(settings);
  if (!timed || table.has_times()) return absl::OkStatus();
  return Invalid("the table has no times, so {} must be a number of rows",
                 FlagName(std::string(*timed)));
}

void ReadFor(const v1::Stream& stream, const v1::Settings& given, TableOptions& options) {
  const std::string& own = stream.config().settings().timezone();
  // UTC may be merely the default, which is no reason to accept a repeated hour.
  options.timezone = !given.timezone().empty() || own == "UTC" ? given.timezone() : own;
  for (const v1::Channel& channel : stream.config().channels())
    options.known_channels.push_back(channel.name());
}

std::vector<v1::Channel> NewChannels(const v1::StreamConfig& table, const v1::Stream& stream) {
  const auto known = ByName(stream);
  std::vector<v1::Channel> channels;
  std::ranges::copy_if(table.channels(), std::back_inserter(channels),
                       [&](const v1::Channel& channel) { return !known.contains(channel.name()); });
  return channels;
}

absl::Status CheckFits(const v1::StreamConfig& table, const v1::FeedSettings& feed,
                       const v1::Stream& stream) {
  const auto channels = ByName(stream);
  std::vector<std::string> unknown;
  absl::Status status;
  for (const v1::Channel& channel : table.channels()) {
    const auto found = channels.find(channel.name());
    if (found == channels.end()) {
      unknown.push_back(channel.name());
    } else {
      status.Update(CheckChannelFits(channel, *found->second));
    }
  }
  if (!unknown.empty())
    status = Invalid("it has no channel for {} (see --ignore)", QuoteSome(unknown));
  status.Update(CheckSettingsAgree(table.settings(), stream.config().settings()));
  status.Update(CheckSettingsAgree(feed, stream.feed()));
  if (status.ok()) return status;
  return Invalid(
      "stream {} already exists, and {}; match it, change it with `lockstep update`, or choose a "
      "new --stream",
      Excerpt(stream.name()), std::string(status.message()));
}

TableFit::TableFit(const v1::StreamConfig& table, const v1::Stream& stream)
    : table_width_(table.channels_size()), width_(stream.config().channels_size()) {
  const auto name = &v1::Channel::name;
  if (std::ranges::equal(table.channels(), stream.config().channels(), {}, name, name)) return;
  std::unordered_set<std::string_view> listed;
  for (const v1::StreamConfig* config : {&table, &stream.config()}) {
    for (const v1::Channel& channel : config->channels()) {
      if (listed.insert(channel.name()).second) channels_.push_back(channel.name());
    }
  }
}

Rows TableFit::Widened(const Rows& rows) {
  if (table_width_ == width_) return rows;
  const size_t count = CountRows(rows, table_width_);
  widened_.assign(count * width_, std::numeric_limits<double>::quiet_NaN());
  std::visit(
      [&](auto values) {
        for (size_t row = 0; row < count; ++row) {
          std::ranges::copy(values.subspan(row * table_width_, table_width_),
                            &widened_[row * width_]);
        }
      },
      rows.values);
  return {std::span<const double>(widened_), rows.times};
}

}  // namespace lockstep
