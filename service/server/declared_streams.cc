#include "service/server/declared_streams.h"

#include <spdlog/spdlog.h>

#include <utility>

#include "service/base/errors.h"
#include "service/base/quoting.h"
#include "service/server/ask.h"
#include "service/sources/source.h"
#include "service/streams/update.h"

namespace lockstep {
namespace {

bool ListsChannels(const Declaration& declared) {
  return !declared.stream.config().channels().empty() && !declared.is_fleet();
}

v1::UpdateStreamRequest UpdateFor(const Declaration& declared, const v1::Stream& stream) {
  const v1::StreamConfig& config = declared.stream.config();
  auto update = About<v1::UpdateStreamRequest>(stream.name());
  update.mutable_update_mask()->add_paths("config.settings");
  update.mutable_update_mask()->add_paths("feed");
  *update.mutable_config()->mutable_settings() = config.settings();
  *update.mutable_feed() = declared.stream.feed();
  // Remote write brings its own interval, and says which of its series are counters.
  const bool may_be_written = SourceKind(declared).empty() && stream.feed().has_interval();
  if (may_be_written && !update.feed().has_interval())
    *update.mutable_feed()->mutable_interval() = stream.feed().interval();
  if (!config.verdicts().empty()) update.mutable_update_mask()->add_paths("config.verdicts");
  *update.mutable_config()->mutable_verdicts() = config.verdicts();
  if (ListsChannels(declared)) *update.mutable_put_channels() = config.channels();
  for (const v1::Channel& own : stream.config().channels()) {
    const auto listed = declared.channels_by_name.find(own.name());
    if (listed == declared.channels_by_name.end()) continue;
    v1::Channel& channel = *update.add_put_channels();
    if (!declared.rules.group_by.empty()) channel.set_group(own.group());
    if (!declared.rules.peers_by.empty()) channel.set_peers(own.peers());
    if (may_be_written && own.transform() == v1::TRANSFORM_COUNTER)
      channel.set_transform(own.transform());
    channel.MergeFrom(listed->second);
  }
  return update;
}

absl::Status BringIntoLine(Api& api, const Declaration& declared, const std::string& name) {
  const auto stream =
      Ask<v1::Stream>(api, OwnCaller(), "GetStream", About<v1::GetStreamRequest>(name));
  if (stream.ok())
    return Ask<v1::Stream>(api, OwnCaller(), "UpdateStream", UpdateFor(declared, *stream)).status();
  if (!absl::IsNotFound(stream.status())) return stream.status();
  if (!ListsChannels(declared)) return absl::OkStatus();
  absl::Status created =
      Ask<v1::Stream>(api, OwnCaller(), "CreateStream", declared.stream).status();
  // Another worker of the cluster has the same file.
  return absl::IsAlreadyExists(created) ? absl::OkStatus() : created;
}

absl::StatusOr<std::vector<std::string>> StreamsOf(Api& api, const Declaration& fleet) {
  std::vector<std::string> names;
  v1::ListStreamsRequest request;
  request.set_brief(true);
  request.set_page_token(fleet.name() + "/");
  while (fleet.Covers(request.page_token())) {
    const auto listing = Ask<v1::ListStreamsResponse>(api, OwnCaller(), "ListStreams", request);
    if (!listing.ok()) return listing.status();
    for (const v1::StreamStatus& stream : listing->streams()) {
      if (api.declarations().Covering(stream.name()).get() == &fleet)
        names.push_back(stream.name());
    }
    request.set_page_token(listing->next_page_token());
  }
  return names;
}

}  // namespace

// One stream that cannot be as it is declared must not stop the watch on all the others.
void Declare(Api& api, const Declaration& declared) {
  const auto check = [](const std::string& name, const absl::Status& status) {
    if (!status.ok())
      spdlog::error("stream {} is not as the config file declares: {}", Quoted(name),
                    std::string(status.message()));
  };
  const absl::StatusOr<std::vector<std::string>> names =
      declared.is_fleet() ? StreamsOf(api, declared) : std::vector{declared.name()};
  check(declared.name(), names.status());
  for (const std::string& name : names.value_or(std::vector<std::string>()))
    check(name, BringIntoLine(api, declared, name));
}

absl::Status CheckDeclared(Api& api, const Declaration& declared) {
  const std::string& name = declared.name();
  const auto stream =
      Ask<v1::Stream>(api, OwnCaller(), "GetStream", About<v1::GetStreamRequest>(name));
  const auto status =
      Ask<v1::StreamStatus>(api, OwnCaller(), "GetStatus", About<v1::GetStatusRequest>(name));
  if (declared.is_fleet() || !stream.ok() || !status.ok()) return absl::OkStatus();
  const StreamPosition position{
      status->rows(), status->has_last_time() ? ToTime(status->last_time()) : std::nullopt};
  const absl::Status fits = UpdatedStream(*stream, position, UpdateFor(declared, *stream)).status();
  return fits.ok() ? fits : ErrorAt("stream " + Quoted(name), fits);
}

void FillIn(const Declaration& declared, v1::CreateStreamRequest& request) {
  const auto underlay = []<typename Settings>(Settings base, Settings& given) {
    std::vector<const google::protobuf::FieldDescriptor*> fields;
    given.GetReflection()->ListFields(given, &fields);
    given.GetReflection()->SwapFields(&base, &given, fields);
    given = std::move(base);
  };
  v1::StreamConfig& config = *request.mutable_config();
  underlay(declared.stream.config().settings(), *config.mutable_settings());
  underlay(declared.stream.feed(), *request.mutable_feed());
  if (config.verdicts().empty()) *config.mutable_verdicts() = declared.stream.config().verdicts();
  for (v1::Channel& channel : *config.mutable_channels()) declared.Complete(channel);
}

}  // namespace lockstep
