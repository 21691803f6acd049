#include "client/cpp/client.h"

#include <google/protobuf/util/json_util.h>

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <sstream>
#include <type_traits>
#include <utility>

#include "client/cpp/connection.h"

namespace lockstep {
namespace {

using Stub = v1::Lockstep::Stub;

// Whether a call may be sent again when it is not known to have been made.
enum class Repeat : uint8_t { kSafe, kNever };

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

template <typename Request, typename Response>
absl::StatusOr<Response> Call(const Connection& connection,
                              grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&,
                                                           Response*),
                              const Request& request, Repeat repeat = Repeat::kSafe) {
  const auto deadline = std::chrono::system_clock::now() + connection.options.timeout;
  Outage outage;
  absl::Status status;
  do {
    const auto context = connection.NewContext();
    context->set_deadline(deadline);
    Response response;
    const absl::Status latest =
        connection.StatusOf((connection.stub().*method)(context.get(), request, &response));
    if (latest.ok()) return response;
    // The outage says more than the deadline that it led to.
    if (absl::IsDeadlineExceeded(latest) && !status.ok()) break;
    status = latest;
  } while (repeat == Repeat::kSafe && outage.ShouldRetry(connection, status));
  return status;
}

// Appends each listing's lists to the first listing.
template <typename Method, typename Request>
auto ListAll(const Connection& connection, Method method, Request request) {
  auto all = Call(connection, method, request);
  while (all.ok() && !all->next_page_token().empty()) {
    request.set_page_token(all->next_page_token());
    auto listing = Call(connection, method, request);
    if (!listing.ok()) return listing;
    // The first listing's revision is the one to watch from.
    if constexpr (requires { listing->revision(); }) listing->clear_revision();
    all->clear_next_page_token();
    all->MergeFrom(*listing);
  }
  return all;
}

v1::CreateStreamRequest Creation(const std::string& stream, const v1::StreamConfig& config,
                                 const v1::FeedSettings& feed) {
  auto request = RequestFor<v1::CreateStreamRequest>(stream);
  *request.mutable_config() = config;
  *request.mutable_feed() = feed;
  return request;
}

v1::GetAlarmRequest AlarmRequest(const std::string& stream, uint64_t alarm_id) {
  auto request = RequestFor<v1::GetAlarmRequest>(stream);
  request.set_alarm_id(alarm_id);
  return request;
}

}  // namespace

v1::PushRequest PushRequestFor(const std::string& stream, const RowLayout& layout) {
  auto request = RequestFor<v1::PushRequest>(stream);
  v1::Batch& batch = *request.mutable_batch();
  if (layout.sequence) batch.set_sequence(*layout.sequence);
  batch.mutable_channels()->Assign(layout.channels.begin(), layout.channels.end());
  batch.set_layout(layout.version);
  if (layout.width > 0) batch.mutable_packed()->set_width(layout.width);
  return request;
}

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

absl::StatusOr<v1::Credentials> ReadCredentials(const std::string& path) {
  const std::ifstream file(path);
  if (!file) return absl::ErrnoToStatus(errno, "cannot open " + path);
  v1::Credentials credentials;
  const std::string json = (std::ostringstream() << file.rdbuf()).str();
  // The parser's own message could quote a secret.
  if (google::protobuf::util::JsonStringToMessage(json, &credentials).ok()) return credentials;
  return absl::InvalidArgumentError(path + " is not a credentials file");
}

Client::Client(const std::string& address, ClientOptions options)
    : connection_(std::make_shared<Connection>(address, std::move(options))) {}

absl::StatusOr<v1::Stream> Client::CreateStream(const std::string& stream,
                                                const v1::StreamConfig& config,
                                                const v1::FeedSettings& feed) const {
  return Call(*connection_, &Stub::CreateStream, Creation(stream, config, feed), Repeat::kNever);
}

absl::StatusOr<v1::Stream> Client::GetStream(const std::string& stream) const {
  return Call(*connection_, &Stub::GetStream, RequestFor<v1::GetStreamRequest>(stream));
}

absl::StatusOr<v1::Stream> Client::GetOrCreateStream(const std::string& stream,
                                                     const v1::StreamConfig& config,
                                                     const v1::FeedSettings& feed) const {
  auto created = Call(*connection_, &Stub::CreateStream, Creation(stream, config, feed));
  if (absl::IsAlreadyExists(created.status())) return GetStream(stream);
  return created;
}

absl::StatusOr<v1::Stream> Client::UpdateStream(const v1::UpdateStreamRequest& request) const {
  return Call(*connection_, &Stub::UpdateStream, request, Repeat::kNever);
}

absl::StatusOr<std::vector<v1::StreamStatus>> Client::ListStreams() const {
  const auto all = ListAll(*connection_, &Stub::ListStreams, v1::ListStreamsRequest());
  if (!all.ok()) return all.status();
  return std::vector<v1::StreamStatus>(all->streams().begin(), all->streams().end());
}

absl::StatusOr<std::vector<v1::SourceStatus>> Client::ListSources() const {
  v1::ListStreamsRequest request;
  request.set_page_size(1);
  const auto first = Call(*connection_, &Stub::ListStreams, request);
  if (!first.ok()) return first.status();
  return std::vector<v1::SourceStatus>(first->sources().begin(), first->sources().end());
}

absl::Status Client::DeleteStream(const std::string& stream) const {
  return Call(*connection_, &Stub::DeleteStream, RequestFor<v1::DeleteStreamRequest>(stream),
              Repeat::kNever)
      .status();
}

absl::StatusOr<v1::Ack> Client::Push(const std::string& stream, const RowLayout& layout,
                                     const Rows& rows) const {
  v1::PushRequest request = PushRequestFor(stream, layout);
  Pack(rows, *request.mutable_batch()->mutable_packed());
  return Call(*connection_, &Stub::Push, request, layout.sequence ? Repeat::kSafe : Repeat::kNever);
}

absl::StatusOr<v1::Ack> Client::Push(const v1::PushRequest& request) const {
  return Call(*connection_, &Stub::Push, request);
}

absl::StatusOr<v1::Ack> Client::PushTicks(const std::string& stream,
                                          std::span<const v1::Tick> ticks) const {
  auto request = RequestFor<v1::PushRequest>(stream);
  request.mutable_batch()->mutable_ticks()->Assign(ticks.begin(), ticks.end());
  return Call(*connection_, &Stub::Push, request);
}

absl::StatusOr<v1::StreamStatus> Client::GetStatus(const std::string& stream) const {
  return Call(*connection_, &Stub::GetStatus, RequestFor<v1::GetStatusRequest>(stream));
}

absl::StatusOr<v1::Decisions> Client::GetDecisions(const std::string& stream) const {
  return Call(*connection_, &Stub::GetDecisions, RequestFor<v1::GetDecisionsRequest>(stream));
}

absl::StatusOr<v1::ListAlarmsResponse> Client::ListAlarms(const std::string& stream,
                                                          v1::ListAlarmsRequest::Sort sort) const {
  auto request = RequestFor<v1::ListAlarmsRequest>(stream);
  request.set_sort(sort);
  return ListAll(*connection_, &Stub::ListAlarms, std::move(request));
}

absl::StatusOr<v1::Alarm> Client::GetAlarm(const std::string& stream, uint64_t alarm_id) const {
  return Call(*connection_, &Stub::GetAlarm, AlarmRequest(stream, alarm_id));
}

absl::StatusOr<v1::AlarmRows> Client::GetAlarmRows(const std::string& stream,
                                                   uint64_t alarm_id) const {
  return Call(*connection_, &Stub::GetAlarmRows, AlarmRequest(stream, alarm_id));
}

absl::StatusOr<v1::Alarm> Client::Acknowledge(const std::string& stream, uint64_t alarm_id,
                                              const std::string& note) const {
  auto request = RequestFor<v1::AcknowledgeAlarmRequest>(stream);
  request.set_alarm_id(alarm_id);
  request.set_note(note);
  return Call(*connection_, &Stub::AcknowledgeAlarm, request);
}

absl::StatusOr<v1::StreamStatus> Client::AcceptNormal(const std::string& stream,
                                                      std::optional<uint64_t> alarm_id) const {
  auto request = RequestFor<v1::AcceptNormalRequest>(stream);
  alarm_id ? request.set_alarm_id(*alarm_id) : request.set_whole_stream(true);
  return Call(*connection_, &Stub::AcceptNormal, request, Repeat::kNever);
}

absl::StatusOr<v1::Silence> Client::CreateSilence(const v1::CreateSilenceRequest& request) const {
  return Call(*connection_, &Stub::CreateSilence, request, Repeat::kNever);
}

absl::StatusOr<v1::ListSilencesResponse> Client::ListSilences(const std::string& stream) const {
  return Call(*connection_, &Stub::ListSilences, RequestFor<v1::ListSilencesRequest>(stream));
}

absl::StatusOr<v1::Silence> Client::DeleteSilence(const std::string& stream,
                                                  uint64_t silence_id) const {
  auto request = RequestFor<v1::DeleteSilenceRequest>(stream);
  request.set_silence_id(silence_id);
  return Call(*connection_, &Stub::DeleteSilence, request, Repeat::kNever);
}

absl::StatusOr<v1::TestResult> Client::TestVector(std::span<const double> values,
                                                  const v1::TestOptions& options) const {
  return Call(*connection_, &Stub::TestVector,
              RequestAbout<v1::TestVectorRequest>(values, options));
}

absl::StatusOr<v1::Selection> Client::SelectSignals(std::span<const double> values,
                                                    const v1::SelectOptions& options) const {
  return Call(*connection_, &Stub::SelectSignals,
              RequestAbout<v1::SelectSignalsRequest>(values, options));
}

absl::Status Client::Backup(const std::function<absl::Status(std::string_view)>& write) const {
  Attempt<grpc::ClientReader<v1::BackupPart>, v1::BackupPart> call(*connection_);
  call.rpc = connection_->stub().Backup(call.context.get(), {});
  for (v1::BackupPart part; call.rpc->Read(&part);) {
    if (absl::Status status = write(part.data()); !status.ok()) return status;
  }
  return call.Finish(*connection_);
}

absl::StatusOr<v1::Credentials> Client::CreateToken(const v1::Token& token) const {
  return Call(*connection_, &Stub::CreateToken, token, Repeat::kNever);
}

absl::StatusOr<v1::ListTokensResponse> Client::ListTokens() const {
  return Call(*connection_, &Stub::ListTokens, v1::ListTokensRequest());
}

absl::StatusOr<v1::Token> Client::RevokeToken(const std::string& name) const {
  v1::RevokeTokenRequest request;
  request.set_name(name);
  return Call(*connection_, &Stub::RevokeToken, request, Repeat::kNever);
}

}  // namespace lockstep
