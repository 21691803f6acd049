// Sends each RPC to the strand or the worker that answers it. To add a unary RPC on a stream, list
// it in ServiceBase and write a method that calls OnStream, or Change if it changes the stream.
#pragma once

#include <absl/status/statusor.h>

#include <span>
#include <utility>

#include "lockstep/v1/service.grpc.pb.h"
#include "service/server/calls.h"
#include "service/server/pages.h"
#include "service/server/registry.h"
#include "service/server/workers.h"
#include "service/stats/selection.h"
#include "service/stats/tester.h"

namespace lockstep {

// Stacks gRPC's generated classes, one per RPC. Its own stack cannot have a raw method.
template <template <typename> class First, template <typename> class... Rest>
struct Methods : First<Methods<Rest...>> {};
template <template <typename> class Last>
struct Methods<Last> : Last<v1::Lockstep::Service> {};

// clang-format off
using ServiceBase = Methods<
    v1::Lockstep::WithCallbackMethod_CreateStream,
    v1::Lockstep::WithCallbackMethod_GetStream,
    v1::Lockstep::WithCallbackMethod_UpdateStream,
    v1::Lockstep::WithCallbackMethod_ListStreams,
    v1::Lockstep::WithCallbackMethod_DeleteStream,
    v1::Lockstep::WithCallbackMethod_Push,
    v1::Lockstep::WithRawCallbackMethod_Ingest,
    v1::Lockstep::WithCallbackMethod_GetStatus,
    v1::Lockstep::WithCallbackMethod_GetDecisions,
    v1::Lockstep::WithCallbackMethod_ListAlarms,
    v1::Lockstep::WithCallbackMethod_GetAlarm,
    v1::Lockstep::WithCallbackMethod_WatchAlarms,
    v1::Lockstep::WithCallbackMethod_AcknowledgeAlarm,
    v1::Lockstep::WithCallbackMethod_AcceptNormal,
    v1::Lockstep::WithCallbackMethod_CreateSilence,
    v1::Lockstep::WithCallbackMethod_ListSilences,
    v1::Lockstep::WithCallbackMethod_DeleteSilence,
    v1::Lockstep::WithCallbackMethod_TestVector,
    v1::Lockstep::WithCallbackMethod_SelectSignals>;
// clang-format on

class Service final : public ServiceBase {
  using Context = grpc::CallbackServerContext;
  using Reactor = grpc::ServerUnaryReactor;

 public:
  Service(Registry& registry, Workers& workers) : registry_(registry), workers_(workers) {}

  Reactor* CreateStream(Context* context, const v1::CreateStreamRequest* request,
                        v1::Stream* response) override {
    return OnWorker(workers_, context, response,
                    [this, request] { return registry_.Create(*request); });
  }

  Reactor* GetStream(Context* context, const v1::GetStreamRequest* request,
                     v1::Stream* response) override {
    return OnStream(context, request, response,
                    [](Stream& stream) { return stream.state().Describe(); });
  }

  Reactor* UpdateStream(Context* context, const v1::UpdateStreamRequest* request,
                        v1::Stream* response) override {
    return Change(context, request, response, &StreamState::Update);
  }

  Reactor* ListStreams(Context* context, const v1::ListStreamsRequest* request,
                       v1::ListStreamsResponse* response) override {
    Reactor* reactor = context->DefaultReactor();
    ListStreamsPage(registry_, *request, *response,
                    [reactor] { reactor->Finish(grpc::Status::OK); });
    return reactor;
  }

  Reactor* DeleteStream(Context* context, const v1::DeleteStreamRequest* request,
                        v1::DeleteStreamResponse* response) override {
    return OnStream(context, request, response, [this](Stream& stream) {
      registry_.Delete(stream);
      return v1::DeleteStreamResponse();
    });
  }

  Reactor* Push(Context* context, const v1::PushRequest* request, v1::Ack* response) override {
    return OnStream(context, request, response, [request](Stream& stream) {
      return stream.Change(&StreamState::Push, request->batch(), v1::Ack());
    });
  }

  IngestReactor* Ingest(Context* /*context*/) override { return StartIngest(registry_); }

  Reactor* GetStatus(Context* context, const v1::GetStatusRequest* request,
                     v1::StreamStatus* response) override {
    return OnStream(context, request, response,
                    [](Stream& stream) { return stream.state().Status(); });
  }

  Reactor* GetDecisions(Context* context, const v1::GetDecisionsRequest* request,
                        v1::Decisions* response) override {
    return OnStream(context, request, response,
                    [](Stream& stream) { return stream.state().monitor().Decisions(); });
  }

  Reactor* ListAlarms(Context* context, const v1::ListAlarmsRequest* request,
                      v1::ListAlarmsResponse* response) override {
    return OnStream(context, request, response, [request](Stream& stream) {
      return ListAlarmsPage(stream.history(), *request);
    });
  }

  Reactor* GetAlarm(Context* context, const v1::GetAlarmRequest* request,
                    v1::Alarm* response) override {
    return OnStream(context, request, response, [request](Stream& stream) {
      return stream.history().Alarm(request->alarm_id());
    });
  }

  WatchReactor* WatchAlarms(Context* /*context*/, const v1::WatchAlarmsRequest* request) override {
    return StartWatch(registry_, workers_, *request);
  }

  Reactor* AcknowledgeAlarm(Context* context, const v1::AcknowledgeAlarmRequest* request,
                            v1::Alarm* response) override {
    return Change(context, request, response, &StreamState::Acknowledge);
  }

  Reactor* AcceptNormal(Context* context, const v1::AcceptNormalRequest* request,
                        v1::StreamStatus* response) override {
    return Change(context, request, response, &StreamState::AcceptNormal);
  }

  Reactor* CreateSilence(Context* context, const v1::CreateSilenceRequest* request,
                         v1::Silence* response) override {
    return Change(context, request, response, &StreamState::CreateSilence);
  }

  Reactor* ListSilences(Context* context, const v1::ListSilencesRequest* request,
                        v1::ListSilencesResponse* response) override {
    return OnStream(context, request, response,
                    [](Stream& stream) { return stream.state().desk().silences().List(); });
  }

  Reactor* DeleteSilence(Context* context, const v1::DeleteSilenceRequest* request,
                         v1::Silence* response) override {
    return Change(context, request, response, &StreamState::DeleteSilence);
  }

  Reactor* TestVector(Context* context, const v1::TestVectorRequest* request,
                      v1::TestResult* response) override {
    return OnWorker(vector_workers_, context, response, [context, request] {
      return lockstep::TestVector(ValuesOf(*request), request->options(),
                                  [context] { return context->IsCancelled(); });
    });
  }

  Reactor* SelectSignals(Context* context, const v1::SelectSignalsRequest* request,
                         v1::Selection* response) override {
    return OnWorker(vector_workers_, context, response, [request] {
      return lockstep::SelectSignals(ValuesOf(*request), request->options());
    });
  }

 private:
  template <typename Request>
  static std::span<const double> ValuesOf(const Request& request) {
    return {request.values().data(), static_cast<size_t>(request.values_size())};
  }

  template <typename Response>
  static void Reply(Reactor* reactor, Response* response, absl::StatusOr<Response> result) {
    if (result.ok()) *response = std::move(*result);
    reactor->Finish(ToGrpc(result.status()));
  }

  // `work()` returns a Response, or a StatusOr of one.
  template <typename Response, typename Work>
  static Reactor* OnWorker(Workers& workers, Context* context, Response* response, Work work) {
    Reactor* reactor = context->DefaultReactor();
    workers.Post([=] {
      if (context->IsCancelled()) return reactor->Finish(grpc::Status::CANCELLED);
      Reply<Response>(reactor, response, work());
    });
    return reactor;
  }

  // `work(Stream&)` does likewise, on the strand of the stream that the request names.
  template <typename Request, typename Response, typename Work>
  Reactor* OnStream(Context* context, const Request* request, Response* response, Work work) {
    Reactor* reactor = context->DefaultReactor();
    const auto found = registry_.Find(request->stream());
    if (!found.ok()) {
      reactor->Finish(ToGrpc(found.status()));
      return reactor;
    }
    (*found)->Post([=](Stream& stream) {
      if (stream.deleted()) return reactor->Finish(ToGrpc(stream.DeletedError()));
      Reply<Response>(reactor, response, work(stream));
    });
    return reactor;
  }

  template <typename Request, typename Response>
  Reactor* Change(Context* context, const Request* request, Response* response,
                  absl::StatusOr<Response> (StreamState::*change)(const Request&, int64_t)) {
    return OnStream(context, request, response,
                    [=](Stream& stream) { return stream.Change(change, *request); });
  }

  Registry& registry_;
  Workers& workers_;
  // Apart, so that no stream waits behind a long simulation.
  Workers vector_workers_;
};

}  // namespace lockstep
