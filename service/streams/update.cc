#include "service/streams/update.h"

#include <google/protobuf/util/field_mask_util.h>

#include <algorithm>
#include <set>
#include <string>
#include <unordered_map>
#include <utility>

#include "service/base/invalid.h"
#include "service/base/quoting.h"
#include "service/ingest/feed.h"
#include "service/ingest/time_rules.h"
#include "service/monitor/config.h"
#include "service/monitor/maintenance.h"
#include "service/monitor/verdicts.h"

namespace lockstep {
namespace {

using google::protobuf::util::FieldMaskUtil;

absl::Status ApplyMask(const v1::UpdateStreamRequest& request, v1::Stream& stream) {
  if (request.update_mask().paths().empty() && (request.has_config() || request.has_feed())) {
    return Invalid("update_mask must name the parts of `config` and `feed` to change");
  }
  for (const std::string& path : request.update_mask().paths()) {
    const std::string root = path.substr(0, path.find('.'));
    if ((root != "config" && root != "feed") || !FieldMaskUtil::IsValidPath<v1::Stream>(path)) {
      return Invalid("update_mask has {}, not a path such as config.settings.cycle", Quoted(path));
    }
  }
  v1::Stream given;
  *given.mutable_config() = request.config();
  *given.mutable_feed() = request.feed();
  FieldMaskUtil::MergeOptions options;
  options.set_replace_message_fields(true);
  options.set_replace_repeated_fields(true);
  FieldMaskUtil::MergeMessageTo(given, request.update_mask(), options, &stream);
  return absl::OkStatus();
}

absl::Status RetireChannels(const v1::UpdateStreamRequest& request, v1::StreamConfig& config) {
  std::set<std::string> names(request.retire_channels().begin(), request.retire_channels().end());
  auto& channels = *config.mutable_channels();
  const auto retires = [&](const v1::Channel& channel) { return names.erase(channel.name()) > 0; };
  channels.erase(std::remove_if(channels.begin(), channels.end(), retires), channels.end());
  if (names.empty()) return absl::OkStatus();
  return Invalid("the stream has no channel {}", Quoted(*names.begin()));
}

void PutChannels(const v1::UpdateStreamRequest& request, v1::StreamConfig& config) {
  std::unordered_map<std::string, v1::Channel*> by_name;
  for (v1::Channel& channel : *config.mutable_channels()) by_name[channel.name()] = &channel;
  for (const v1::Channel& channel : request.put_channels()) {
    v1::Channel*& place = by_name[channel.name()];
    if (place == nullptr) place = config.add_channels();
    *place = channel;
  }
}

absl::Status CheckSetBack(const google::protobuf::Timestamp& given,
                          const StreamPosition& position) {
  if (!position.last_time) return Invalid("the stream has no row with a time, so it has no clock");
  if (const std::optional<Time> time = ToTime(given); time && time < position.last_time)
    return absl::OkStatus();
  return Invalid("the clock can be set back only to before the stream's last row, at {}",
                 TimeText(*position.last_time));
}

absl::Status CheckNeedsNoTimes(const v1::Stream& stream) {
  if (const auto setting = SettingThatNeedsTimes(stream.config().settings())) {
    return Invalid("the stream's rows have no times, so {} must be a number of rows", *setting);
  }
  if (std::ranges::any_of(stream.config().maintenance(), &v1::Maintenance::has_start_time) ||
      std::ranges::any_of(stream.config().maintenance(), &v1::Maintenance::has_end_time)) {
    return Invalid("the stream's rows have no times, so maintenance must be given in rows");
  }
  if (NamesDays(stream.config().settings()))
    return Invalid("the stream's rows have no times, so it has no days");
  if (!stream.feed().has_interval()) return absl::OkStatus();
  return Invalid("the stream's rows have no times, so it can have no interval");
}

}  // namespace

absl::StatusOr<v1::Stream> UpdatedStream(const v1::Stream& current, const StreamPosition& position,
                                         const v1::UpdateStreamRequest& request) {
  v1::Stream next = current;
  absl::Status status = ApplyMask(request, next);
  v1::StreamConfig& config = *next.mutable_config();
  status.Update(RetireChannels(request, config));
  if (!status.ok()) return status;
  PutChannels(request, config);
  config.mutable_maintenance()->MergeFrom(request.add_maintenance());
  DropEndedMaintenance(position.rows, position.leap ? position.leap->from : position.last_time,
                       config);
  if (request.has_set_clock_back()) status = CheckSetBack(request.set_clock_back(), position);
  for (const uint64_t id : request.withdraw_verdicts())
    status.Update(WithdrawVerdict(id, position.rows, config));
  if (!status.ok()) return status;
  for (const v1::Verdict& verdict : request.add_verdicts())
    AddVerdict(verdict, position.rows, config);

  absl::StatusOr<v1::StreamConfig> complete = CompleteChange(current.config(), std::move(config));
  if (!complete.ok()) return complete.status();
  *next.mutable_config() = *std::move(complete);
  status = CheckFeedSettings(next.feed(), next.config());
  if (position.rows > 0 && !position.last_time) status.Update(CheckNeedsNoTimes(next));
  if (!status.ok()) return status;

  const auto name = &v1::Channel::name;
  if (!std::ranges::equal(current.config().channels(), next.config().channels(), {}, name, name)) {
    next.set_layout(current.layout() + 1);
  }
  return next;
}

}  // namespace lockstep
