#include "client/cpp/client.h"

#include <fmt/core.h>
#include <grpcpp/client_context.h>
#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>

#include <algorithm>
#include <type_traits>
#include <utility>

#include "lockstep/v1/service.grpc.pb.h"

namespace lockstep {
namespace {

using Stub = v1::Lockstep::Stub;

// Send reads an acknowledgement once this many batches are without one.
constexpr uint64_t kMaxUnackedBatches = 1024;

absl::Status FromGrpc(const grpc::Status& status, const std::string& address) {
  const auto code = static_cast<absl::StatusCode>(status.error_code());
  if (code != absl::StatusCode::kUnavailable) return {code, status.error_message()};
  return {code, fmt::format("cannot reach lockstepd at {}: {}", address, status.error_message())};
}

template <typename Request>
Request RequestFor(const std::string& stream) {
  Request request;
  request.set_stream(stream);
  return request;
}

template <typename Request, typename Options>
Request RequestAbout(std::span<const double> values, const Options& options) {
  Request request;
  request.mutable_values()->Assign(values.begin(), values.end());
  *request.mutable_options() = options;
  return request;
}

v1::PushRequest PushRequestFor(const std::string& stream, const RowLayout& layout) {
  auto request = RequestFor<v1::PushRequest>(stream);
  v1::Batch& batch = *request.mutable_batch();
  if (layout.sequence) batch.set_sequence(*layout.sequence);
  batch.mutable_channels()->Assign(layout.channels.begin(), layout.channels.end());
  batch.set_layout(layout.version);
  if (layout.width > 0) batch.mutable_packed()->set_width(layout.width);
  return request;
}

// Reuses the message's buffers, and returns the number of rows.
size_t Pack(const Rows& rows, v1::PackedRows& packed) {
  packed.mutable_times()->Assign(rows.times.begin(), rows.times.end());
  return std::visit(
      [&]<typename Value>(std::span<const Value> values) {
        std::string* bytes =
            std::is_same_v<Value, float> ? packed.mutable_floats() : packed.mutable_doubles();
        bytes->assign(reinterpret_cast<const char*>(values.data()), values.size_bytes());
        return values.size() / std::max<size_t>(packed.width(), 1);
      },
      rows.values);
}

// A streaming call, and how it ended.
template <typename Rpc, typename Response>
struct StreamingCall {
  explicit StreamingCall(std::string address) : address(std::move(address)) {}

  ~StreamingCall() {
    if (ending) return;
    context.TryCancel();
    End().IgnoreError();
  }

  // Reads what is left, and returns the call's status.
  absl::Status End() {
    if (!ending) {
      while (rpc->Read(&response)) {
      }
      ending = FromGrpc(rpc->Finish(), address);
    }
    return *ending;
  }

  std::string address;
  grpc::ClientContext context;
  std::unique_ptr<Rpc> rpc;
  // The latest one.
  Response response;
  std::optional<absl::Status> ending;
};

// For a call that is over when more was expected of it.
absl::Status EndedEarly(const absl::Status& ending) {
  return ending.ok() ? absl::FailedPreconditionError("the call has ended") : ending;
}

}  // namespace

struct Ingest::Call : StreamingCall<grpc::ClientReaderWriter<v1::PushRequest, v1::Ack>, v1::Ack> {
  using StreamingCall::StreamingCall;

  absl::Status AwaitAcks(uint64_t max_unacked) {
    while (!ending && sent_batches - response.batches() > max_unacked) {
      if (!rpc->Read(&response)) End().IgnoreError();
    }
    return ending ? EndedEarly(*ending) : absl::OkStatus();
  }

  absl::Status Write() {
    if (absl::Status status = AwaitAcks(kMaxUnackedBatches); !status.ok()) return status;
    if (!rpc->Write(request)) return EndedEarly(End());
    ++sent_batches;
    return absl::OkStatus();
  }

  v1::PushRequest request;
  uint64_t sent_batches = 0;
};

Ingest::Ingest(std::unique_ptr<Call> call) : call_(std::move(call)) {}
Ingest::Ingest(Ingest&&) noexcept = default;
Ingest::~Ingest() = default;

absl::Status Ingest::Send(const Rows& rows) {
  v1::Batch& batch = *call_->request.mutable_batch();
  const size_t count = Pack(rows, *batch.mutable_packed());
  if (absl::Status status = call_->Write(); !status.ok()) return status;
  if (batch.has_sequence()) batch.set_sequence(batch.sequence() + count);
  return absl::OkStatus();
}

absl::Status Ingest::SendTicks(std::span<const v1::Tick> ticks) {
  v1::Batch& batch = *call_->request.mutable_batch();
  batch.mutable_ticks()->Assign(ticks.begin(), ticks.end());
  absl::Status status = call_->Write();
  batch.clear_ticks();
  return status;
}

absl::StatusOr<v1::Ack> Ingest::Flush() {
  // With nothing sent yet, an empty batch gets the stream's position.
  absl::Status status = call_->sent_batches == 0 ? call_->Write() : absl::OkStatus();
  status.Update(call_->AwaitAcks(0));
  if (!status.ok()) return status;
  return ack();
}

absl::StatusOr<v1::Ack> Ingest::Finish() {
  auto ack = Flush();
  if (ack.ok()) {
    call_->rpc->WritesDone();
    // Every batch is applied, however the call ends.
    call_->End().IgnoreError();
  }
  return ack;
}

const v1::Ack& Ingest::ack() const { return call_->response; }

struct Watch::Call
    : StreamingCall<grpc::ClientReader<v1::WatchAlarmsResponse>, v1::WatchAlarmsResponse> {
  using StreamingCall::StreamingCall;
};

Watch::Watch(std::unique_ptr<Call> call) : call_(std::move(call)) {}
Watch::Watch(Watch&&) noexcept = default;
Watch::~Watch() = default;

absl::StatusOr<v1::WatchAlarmsResponse> Watch::Next() {
  if (!call_->ending && call_->rpc->Read(&call_->response)) return std::move(call_->response);
  return EndedEarly(call_->End());
}

void Watch::Cancel() { call_->context.TryCancel(); }

struct Client::Connection {
  template <typename Request, typename Response>
  absl::StatusOr<Response> Call(grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&,
                                                             Response*),
                                const Request& request) const {
    grpc::ClientContext context;
    context.set_deadline(std::chrono::system_clock::now() + timeout);
    Response response;
    const grpc::Status status = ((*stub).*method)(&context, request, &response);
    if (!status.ok()) return FromGrpc(status, address);
    return response;
  }

  // Appends each page's lists to the first page.
  template <typename Method, typename Request>
  auto CallForAllPages(Method method, Request request) const {
    auto all = Call(method, request);
    while (all.ok() && !all->next_page_token().empty()) {
      request.set_page_token(all->next_page_token());
      auto page = Call(method, request);
      if (!page.ok()) return page;
      // The first page's revision is the one to watch from.
      if constexpr (requires { page->revision(); }) page->clear_revision();
      all->clear_next_page_token();
      all->MergeFrom(*page);
    }
    return all;
  }

  std::string address;
  std::chrono::milliseconds timeout;
  std::unique_ptr<Stub> stub;
};

Client::Client(const std::string& address, std::chrono::milliseconds timeout) {
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(-1);
  // gRPC would send rows through any http_proxy in the environment, even rows for this machine.
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  auto stub = v1::Lockstep::NewStub(
      grpc::CreateCustomChannel(address, grpc::InsecureChannelCredentials(), arguments));
  connection_ = std::make_shared<Connection>(Connection{address, timeout, std::move(stub)});
}

absl::StatusOr<v1::Stream> Client::CreateStream(const std::string& stream,
                                                const v1::StreamConfig& config,
                                                const v1::FeedSettings& feed) const {
  auto request = RequestFor<v1::CreateStreamRequest>(stream);
  *request.mutable_config() = config;
  *request.mutable_feed() = feed;
  return connection_->Call(&Stub::CreateStream, request);
}

absl::StatusOr<v1::Stream> Client::GetStream(const std::string& stream) const {
  return connection_->Call(&Stub::GetStream, RequestFor<v1::GetStreamRequest>(stream));
}

absl::StatusOr<v1::Stream> Client::GetOrCreateStream(const std::string& stream,
                                                     const v1::StreamConfig& config,
                                                     const v1::FeedSettings& feed) const {
  auto created = CreateStream(stream, config, feed);
  if (absl::IsAlreadyExists(created.status())) return GetStream(stream);
  return created;
}

absl::StatusOr<v1::Stream> Client::UpdateStream(const v1::UpdateStreamRequest& request) const {
  return connection_->Call(&Stub::UpdateStream, request);
}

absl::StatusOr<std::vector<v1::StreamStatus>> Client::ListStreams() const {
  const auto all = connection_->CallForAllPages(&Stub::ListStreams, v1::ListStreamsRequest());
  if (!all.ok()) return all.status();
  return std::vector<v1::StreamStatus>(all->streams().begin(), all->streams().end());
}

absl::Status Client::DeleteStream(const std::string& stream) const {
  return connection_->Call(&Stub::DeleteStream, RequestFor<v1::DeleteStreamRequest>(stream))
      .status();
}

absl::StatusOr<v1::Ack> Client::Push(const std::string& stream, const RowLayout& layout,
                                     const Rows& rows) const {
  v1::PushRequest request = PushRequestFor(stream, layout);
  Pack(rows, *request.mutable_batch()->mutable_packed());
  return connection_->Call(&Stub::Push, request);
}

absl::StatusOr<v1::Ack> Client::PushTicks(const std::string& stream,
                                          std::span<const v1::Tick> ticks) const {
  auto request = RequestFor<v1::PushRequest>(stream);
  request.mutable_batch()->mutable_ticks()->Assign(ticks.begin(), ticks.end());
  return connection_->Call(&Stub::Push, request);
}

Ingest Client::StartIngest(const std::string& stream, const RowLayout& layout) const {
  auto call = std::make_unique<Ingest::Call>(connection_->address);
  call->request = PushRequestFor(stream, layout);
  call->rpc = connection_->stub->Ingest(&call->context);
  return Ingest(std::move(call));
}

absl::StatusOr<v1::StreamStatus> Client::GetStatus(const std::string& stream) const {
  return connection_->Call(&Stub::GetStatus, RequestFor<v1::GetStatusRequest>(stream));
}

absl::StatusOr<v1::Decisions> Client::GetDecisions(const std::string& stream) const {
  return connection_->Call(&Stub::GetDecisions, RequestFor<v1::GetDecisionsRequest>(stream));
}

absl::StatusOr<v1::ListAlarmsResponse> Client::ListAlarms(const std::string& stream) const {
  return connection_->CallForAllPages(&Stub::ListAlarms, RequestFor<v1::ListAlarmsRequest>(stream));
}

absl::StatusOr<v1::Alarm> Client::GetAlarm(const std::string& stream, uint64_t alarm_id) const {
  auto request = RequestFor<v1::GetAlarmRequest>(stream);
  request.set_alarm_id(alarm_id);
  return connection_->Call(&Stub::GetAlarm, request);
}

Watch Client::StartWatch(const std::string& stream, std::optional<uint64_t> after_revision) const {
  auto request = RequestFor<v1::WatchAlarmsRequest>(stream);
  if (after_revision) request.set_after_revision(*after_revision);
  auto call = std::make_unique<Watch::Call>(connection_->address);
  call->rpc = connection_->stub->WatchAlarms(&call->context, request);
  call->rpc->WaitForInitialMetadata();
  return Watch(std::move(call));
}

absl::StatusOr<v1::Alarm> Client::Acknowledge(const std::string& stream, uint64_t alarm_id,
                                              const std::string& note) const {
  auto request = RequestFor<v1::AcknowledgeAlarmRequest>(stream);
  request.set_alarm_id(alarm_id);
  request.set_note(note);
  return connection_->Call(&Stub::AcknowledgeAlarm, request);
}

absl::StatusOr<v1::StreamStatus> Client::AcceptNormal(const std::string& stream,
                                                      std::optional<uint64_t> alarm_id) const {
  auto request = RequestFor<v1::AcceptNormalRequest>(stream);
  alarm_id ? request.set_alarm_id(*alarm_id) : request.set_whole_stream(true);
  return connection_->Call(&Stub::AcceptNormal, request);
}

absl::StatusOr<v1::Silence> Client::CreateSilence(const v1::CreateSilenceRequest& request) const {
  return connection_->Call(&Stub::CreateSilence, request);
}

absl::StatusOr<v1::ListSilencesResponse> Client::ListSilences(const std::string& stream) const {
  return connection_->Call(&Stub::ListSilences, RequestFor<v1::ListSilencesRequest>(stream));
}

absl::StatusOr<v1::Silence> Client::DeleteSilence(const std::string& stream,
                                                  uint64_t silence_id) const {
  auto request = RequestFor<v1::DeleteSilenceRequest>(stream);
  request.set_silence_id(silence_id);
  return connection_->Call(&Stub::DeleteSilence, request);
}

absl::StatusOr<v1::TestResult> Client::TestVector(std::span<const double> values,
                                                  const v1::TestOptions& options) const {
  return connection_->Call(&Stub::TestVector, RequestAbout<v1::TestVectorRequest>(values, options));
}

absl::StatusOr<v1::Selection> Client::SelectSignals(std::span<const double> values,
                                                    const v1::SelectOptions& options) const {
  return connection_->Call(&Stub::SelectSignals,
                           RequestAbout<v1::SelectSignalsRequest>(values, options));
}

}  // namespace lockstep
