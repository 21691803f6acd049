#include "service/server/write_request.h"

#include <utility>

#include "service/base/invalid.h"
#include "service/base/names.h"
#include "service/options/settings.h"
#include "service/server/declared_streams.h"
#include "service/server/local_host.h"
#include "service/sources/remote_write.h"
#include "service/sources/source.h"

namespace lockstep {
namespace {

class RequestHost final : public LocalHost {
 public:
  using LocalHost::LocalHost;

  void LeftOut(const std::string& what) override {
    loss_.Update(absl::OutOfRangeError(what));
    LocalHost::LeftOut(what);
  }
  // The sender is the one who waits.
  bool IsPatient() const override { return false; }
  const absl::Status& loss() const { return loss_; }

 private:
  absl::Status loss_;
};

// No address may come from a request.
absl::StatusOr<Declaration> DeclarationOf(Api& api,
                                          const std::multimap<std::string, std::string>& given) {
  Declaration wanted;
  v1::CreateStreamRequest& stream = wanted.stream;
  std::vector<Flag> flags = RuleFlags(wanted.rules);
  flags.push_back({"--stream", "NAME", "", StoreIn(*stream.mutable_stream())});
  flags.append_range(SettingsFlags(*stream.mutable_config()->mutable_settings()));
  flags.append_range(SettingsFlags(*stream.mutable_feed()));
  if (absl::Status status = SetParameters(flags, given); !status.ok()) return status;
  if (wanted.name().empty())
    return Invalid("name the stream, as in /api/v1/write?stream=pods&interval=15s");
  if (const Declarations::Shared declared = api.declarations().Named(wanted.name())) {
    if (!SourceKind(*declared).empty())
      return Invalid("stream {} has a source in the config file", Quoted(wanted.name()));
    FillIn(*declared, stream);
    wanted.channels_by_name = declared->channels_by_name;
    for (const auto rule : {&LabelRules::stream_by, &LabelRules::group_by, &LabelRules::peers_by}) {
      if (!(declared->rules.*rule).empty()) wanted.rules.*rule = declared->rules.*rule;
    }
  }
  absl::Status status = CheckStreamName(wanted.name());
  status.Update(CheckSource(wanted));
  if (!status.ok()) return status;
  return wanted;
}

// A declared stream that lists channels is there before the first request, perhaps without one.
bool GiveInterval(Api& api, const Caller& caller, const Declaration& wanted) {
  const auto stream =
      Ask<v1::Stream>(api, caller, "GetStream", About<v1::GetStreamRequest>(wanted.name()));
  if (!stream.ok() || stream->feed().has_interval() || !api.declarations().Named(wanted.name()))
    return false;
  auto update = About<v1::UpdateStreamRequest>(wanted.name());
  update.mutable_update_mask()->add_paths("feed");
  v1::FeedSettings& feed = *update.mutable_feed() = wanted.stream.feed();
  if (!feed.has_interval()) feed.mutable_interval()->set_seconds(kDefaultWriteInterval.count());
  return Ask<v1::Stream>(api, caller, "UpdateStream", update).ok();
}

absl::Status CheckRoomToUnpack(const Limiter& limiter, const std::string& body) {
  const absl::StatusOr<size_t> bytes = UnpackedBytes(body);
  if (!bytes.ok()) return bytes.status();
  if (*bytes <= limiter.max_request_bytes()) return limiter.CheckMemoryToParse(*bytes);
  return Invalid("unpacked, the body is over {} MiB (--max-request-mib)",
                 limiter.limits().max_request_mib());
}

}  // namespace

absl::Status AnswerRemoteWrite(Api& api, const Caller& caller,
                               const std::multimap<std::string, std::string>& parameters,
                               const std::string& body) {
  const absl::StatusOr<Declaration> declaration = DeclarationOf(api, parameters);
  if (!declaration.ok()) return declaration.status();
  const std::string& name = declaration->name();
  absl::Status status = caller->CheckStream(declaration->is_fleet() ? name + "/" : name);
  if (!status.ok()) return status;
  if (api.sources().size() < api.limiter().limits().max_streams())
    api.sources().Add(name, "remote_write");
  RequestHost host(api, caller, name);
  status = CheckRoomToUnpack(api.limiter(), body);
  if (status.ok()) status = TakeRemoteWrite(*declaration, host, body);
  if (absl::IsFailedPrecondition(status) && GiveInterval(api, caller, *declaration))
    status = TakeRemoteWrite(*declaration, host, body);
  host.Report(status);
  // Senders drop a request after any answer but 5xx.
  if (MayPass(status)) return absl::UnavailableError(status.message());
  return status.ok() ? host.loss() : status;
}

}  // namespace lockstep
