#include "service/server/api.h"

#include <absl/container/flat_hash_map.h>

#include <format>
#include <span>
#include <string>
#include <type_traits>
#include <utility>

#include "service/base/time.h"
#include "service/migrate/migrate.h"
#include "service/server/declared_streams.h"
#include "service/server/listing.h"
#include "service/stats/selection.h"
#include "service/stats/tester.h"

namespace lockstep {
namespace {

// Besides the vector calls: a backup, and reads of alarm rows and changes to tokens.
constexpr size_t kOtherSideThreads = 3;
// What a test or a selection allocates.
constexpr size_t kBytesPerCoordinate = 128;

using CallPtr = std::shared_ptr<Call>;
using Handler = std::function<void(Api&, const CallPtr&)>;

template <typename Request>
Request& RequestOf(const CallPtr& call) {
  return static_cast<Request&>(*call->request);
}

template <typename Response>
void Reply(const CallPtr& call, const absl::StatusOr<Response>& response) {
  call->Reply(response.status(), response.ok() ? &*response : nullptr);
}

// Small requests get through however many large ones are waiting.
bool IsLarge(const Call& call) { return call.request_bytes > kSmallRequestBytes; }

// Replies with the error, if there is one.
bool Refused(const CallPtr& call, const absl::Status& status) {
  if (!status.ok()) call->Reply(status);
  return !status.ok();
}

// The server makes few calls of its own at once, and cannot tell anyone to try them again.
bool Refused(const CallPtr& call, Quota& quota, uint64_t amount = 1) {
  if (call->caller->is_own()) return false;
  absl::StatusOr<Permit> permit = quota.Take(amount);
  if (Refused(call, permit.status())) return true;
  call->permits.push_back(*std::move(permit));
  return false;
}

template <typename Response>
absl::StatusOr<Response> AsStatusOr(Response response) {
  return response;
}
template <typename Response>
absl::StatusOr<Response> AsStatusOr(absl::StatusOr<Response> response) {
  return response;
}

// A change is answered once it is on disk, or with the disk's error.
template <typename Response>
void ReplyToChange(Stream& stream, const CallPtr& call, absl::StatusOr<Response> response,
                   bool on_disk = true) {
  if (Refused(call, response.status())) return;
  stream.WhenSettled([call, response = *std::move(response)](
                         const absl::Status& status) { call->Reply(status, &response); },
                     on_disk);
}

void PostToStream(Api& api, const CallPtr& call, const std::string& name,
                  std::function<void(Stream&)> work) {
  const auto stream = api.registry().Find(name);
  if (Refused(call, stream.status()) || Refused(call, (*stream)->waiting_calls())) return;
  if (IsLarge(*call) && Refused(call, (*stream)->waiting_bytes(), call->request_bytes)) return;
  (*stream)->Post(std::move(work));
}

// `work(Api&, Stream&, call, request)` runs on the strand of the usable stream that is named.
template <typename Request, typename Work>
Handler OnStream(const Work& work) {
  return [work = std::decay_t<Work>(work)](Api& api, const CallPtr& call) {
    PostToStream(api, call, RequestOf<Request>(call).stream(), [&api, call, work](Stream& stream) {
      if (!Refused(call, stream.CheckUsable())) work(api, stream, call, RequestOf<Request>(call));
    });
  };
}

// `read(state, request)` gives the response. It waits for the changes that it shows to settle, but
// is sent even if the disk has failed. If the stream has left, its new owner is asked.
template <typename Request, typename Read>
Handler Reading(const Read& read) {
  return OnStream<Request>([read](Api& api, Stream& stream, const CallPtr& call, Request& request) {
    stream.WhenSettled([call, response = AsStatusOr(read(stream.state(), request)),
                        is_shared = api.store().is_shared()](const absl::Status& settled) {
      settled.ok() || !is_shared ? Reply(call, response) : call->Reply(MovedError());
    });
  });
}

template <typename Request, typename Response>
Handler Changing(absl::StatusOr<Response> (StreamState::*change)(const Request&, Time)) {
  return OnStream<Request>([change](Api&, Stream& stream, const CallPtr& call, Request& request) {
    ReplyToChange(stream, call, stream.Change(change, request));
  });
}

// `work(Api&, call, request)` gives the response.
template <typename Request, typename Work>
Handler OnTheSide(Work work) {
  return [work](Api& api, const CallPtr& call) {
    api.side_workers().Post([&api, call, work] {
      if (call->is_cancelled()) return call->Reply(absl::CancelledError());
      Reply(call, work(api, *call, RequestOf<Request>(call)));
    });
  };
}

template <typename Request, typename Work>
Handler OnVector(Work work) {
  const Handler answer =
      OnTheSide<Request>([work](Api& api, const Call& call, const Request& request) {
        const std::span values(request.values().data(), request.values_size());
        const absl::Status room = api.limiter().CheckMemory(values.size() * kBytesPerCoordinate);
        return room.ok() ? work(api, call, values, request.options()) : room;
      });
  return [answer](Api& api, const CallPtr& call) {
    if (!Refused(call, api.limiter().vector_calls())) answer(api, call);
  };
}

void CreateStream(Api& api, const CallPtr& call) {
  api.workers().Post([&api, call] {
    auto& request = RequestOf<v1::CreateStreamRequest>(call);
    if (const auto declared = api.declarations().Covering(request.stream()))
      FillIn(*declared, request);
    const auto created = api.registry().Create(request);
    if (Refused(call, created.status())) return;
    (*created)->Post([call](Stream& stream) {
      ReplyToChange(stream, call, AsStatusOr(stream.state().Describe()));
    });
  });
}

void UpdateStream(Api& /*api*/, Stream& stream, const CallPtr& call,
                  v1::UpdateStreamRequest& request) {
  ReplyToChange(stream, call, stream.Update(request));
}

void ListStreams(Api& api, const CallPtr& call) {
  const auto listing = std::make_shared<v1::ListStreamsResponse>();
  if (RequestOf<v1::ListStreamsRequest>(call).page_token().empty()) {
    for (v1::SourceStatus& source : api.sources().List(call->caller->streams()))
      *listing->add_sources() = std::move(source);
  }
  StartListingStreams(api.registry(), *call->caller, RequestOf<v1::ListStreamsRequest>(call),
                      *listing, [call, listing] { call->Reply(absl::OkStatus(), listing.get()); });
}

void GetStatus(Api& api, const CallPtr& call) {
  const std::string& name = RequestOf<v1::GetStatusRequest>(call).stream();
  const Declarations::Shared declared = api.declarations().Covering(name);
  const std::optional<v1::SourceStatus> source =
      api.sources().Find(declared ? declared->name() : name);
  const bool is_shown = source && call->caller->streams().Matches(source->name());
  Reading<v1::GetStatusRequest>([source, is_shown](const StreamState& state, auto&) {
    v1::StreamStatus status = state.Status();
    if (is_shown) *status.mutable_source() = *source;
    return status;
  })(api, call);
}

void DeleteStream(Api& api, const CallPtr& call) {
  PostToStream(api, call, RequestOf<v1::DeleteStreamRequest>(call).stream(),
               [&api, call](Stream& stream) {
                 if (Refused(call, api.registry().Delete(stream))) return;
                 if (!api.declarations().Named(stream.name())) api.sources().Remove(stream.name());
                 ReplyToChange(stream, call, AsStatusOr(v1::DeleteStreamResponse()));
               });
}

void Push(Api& /*api*/, Stream& stream, const CallPtr& call, v1::PushRequest& request) {
  const bool sync = request.sync();
  ReplyToChange(stream, call, stream.Push(std::move(request), {}), sync);
}

absl::StatusOr<v1::AlarmRows> StoredRows(Api& api, const Call& /*call*/,
                                         const v1::GetAlarmRequest& request) {
  const auto found = api.store().FindAlarmRows(request.stream(), request.alarm_id());
  if (!found.ok()) return found.status();
  if (v1::AlarmRows rows; *found && rows.ParseFromString(**found)) {
    Migrate(rows);
    return rows;
  }
  return absl::NotFoundError(
      std::format("the rows of alarm {} are no longer kept", request.alarm_id()));
}

void GetAlarmRows(Api& api, Stream& stream, const CallPtr& call, v1::GetAlarmRequest& request) {
  if (const auto rows = stream.state().recorder().Unfinished(request.alarm_id())) {
    return call->Reply(absl::OkStatus(), &*rows);
  }
  if (Refused(call, stream.state().pager().history().Alarm(request.alarm_id()).status())) return;
  stream.WhenSettled(
      [&api, call](const absl::Status&) { OnTheSide<v1::GetAlarmRequest>(StoredRows)(api, call); },
      true);
}

absl::flat_hash_map<std::string, Handler> Handlers() {
  using State = const StreamState;
  return {
      {"CreateStream", CreateStream},
      {"GetStream",
       Reading<v1::GetStreamRequest>([](State& state, auto&) { return state.Describe(); })},
      {"UpdateStream", OnStream<v1::UpdateStreamRequest>(UpdateStream)},
      {"ListStreams", ListStreams},
      {"DeleteStream", DeleteStream},
      {"Push", OnStream<v1::PushRequest>(Push)},
      {"GetStatus", GetStatus},
      {"GetOverview",
       Reading<v1::GetStatusRequest>([](State& state, auto&) { return state.Overview(); })},
      {"GetDecisions", Reading<v1::GetDecisionsRequest>(
                           [](State& state, auto&) { return state.monitor().Decisions(); })},
      {"ListAlarms", Reading<v1::ListAlarmsRequest>([](State& state, auto& request) {
         return ListAlarms(state.pager().history(), request);
       })},
      {"GetAlarm", Reading<v1::GetAlarmRequest>([](State& state, auto& request) {
         return state.pager().history().Alarm(request.alarm_id());
       })},
      {"GetAlarmRows", OnStream<v1::GetAlarmRequest>(GetAlarmRows)},
      {"GetChannelRows", Reading<v1::GetChannelRowsRequest>([](State& state, auto& request) {
         const std::vector<std::string> names(std::from_range, request.channels());
         return state.recorder().Latest(names, state.monitor());
       })},
      {"AcknowledgeAlarm", Changing(&StreamState::Acknowledge)},
      {"AcceptNormal", Changing(&StreamState::AcceptNormal)},
      {"CreateSilence", Changing(&StreamState::CreateSilence)},
      {"ListSilences", Reading<v1::ListSilencesRequest>(
                           [](State& state, auto&) { return state.pager().silences().List(); })},
      {"DeleteSilence", Changing(&StreamState::DeleteSilence)},
      {"TestVector",
       OnVector<v1::TestVectorRequest>([](Api& api, const Call& call, auto values, auto& options) {
         return TestVector(values, options, call.is_cancelled,
                           api.limiter().limits().max_simulation_steps());
       })},
      {"SelectSignals",
       OnVector<v1::SelectSignalsRequest>([](Api&, const Call&, auto values, auto& options) {
         return SelectSignals(values, options);
       })},
      {"CreateToken", OnTheSide<v1::Token>([](Api& api, const Call&, auto& token) {
         return api.access().Create(token);
       })},
      {"ListTokens", OnTheSide<v1::ListTokensRequest>(
                         [](Api& api, const Call&, auto&) { return api.access().List(); })},
      {"RevokeToken", OnTheSide<v1::RevokeTokenRequest>([](Api& api, const Call&, auto& request) {
         return api.access().Revoke(request.name());
       })},
  };
}

std::unique_ptr<Message> NewMessage(const google::protobuf::Descriptor* type) {
  return std::unique_ptr<Message>(
      google::protobuf::MessageFactory::generated_factory()->GetPrototype(type)->New());
}

}  // namespace

const google::protobuf::ServiceDescriptor& LockstepService() {
  return *v1::Stream::descriptor()->file()->service(0);
}

std::unique_ptr<Message> NewRequest(const Method& method) {
  return NewMessage(method.input_type());
}
std::unique_ptr<Message> NewResponse(const Method& method) {
  return NewMessage(method.output_type());
}

std::string PathOf(const Method& method) {
  return "/" + method.service()->full_name() + "/" + method.name();
}

std::optional<std::string> StreamOf(const Message& request) {
  const auto* field = request.GetDescriptor()->FindFieldByName("stream");
  if (field == nullptr) return std::nullopt;
  return request.GetReflection()->GetString(request, field);
}

Api::Api(std::unique_ptr<Store> store, std::unique_ptr<Access> access, const v1::Limits& limits)
    : access_(std::move(access)),
      limiter_(limits),
      side_workers_(limits.max_vector_calls() + kOtherSideThreads, Workers::kLow),
      store_(std::move(store)),
      registry_(workers_, *store_, limiter_) {}

Api::~Api() {
  registry_.CloseStreams();
  workers_.Join();
  side_workers_.Join();
}

void Api::Answer(const Method& method, Call call) {
  static const auto handlers = Handlers();
  const auto shared = std::make_shared<Call>(std::move(call));
  const std::optional<std::string> stream = StreamOf(*shared->request);
  if (stream && Refused(shared, shared->caller->CheckStream(*stream))) return;
  if (IsLarge(*shared) && Refused(shared, limiter_.request_bytes(), shared->request_bytes)) {
    return;
  }
  if (router_ && !shared->is_relayed && (stream || method.name() == "ListStreams"))
    return router_(method, shared);
  handlers.at(method.name())(*this, shared);
}

}  // namespace lockstep
