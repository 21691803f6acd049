#include "service/store/jetstream/broker.h"

#include <algorithm>
#include <boost/json/parse.hpp>
#include <cstdlib>
#include <format>
#include <random>
#include <utility>

#include "service/base/time.h"
#include "service/store/jetstream/connect.h"

namespace lockstep::jetstream {
namespace {

constexpr std::chrono::milliseconds kWait = 2s;
constexpr std::chrono::milliseconds kWaitForVersions{200};
constexpr size_t kHeaderBytes = 2048;
// How long the brokers remember a message's id. It outlasts an election.
constexpr std::chrono::nanoseconds kRememberIds = std::chrono::minutes(1);
constexpr char kNoteHeader[] = "Lockstep-Note";

// What libnats leaves where JetStream has given no error.
constexpr auto kNoCode = static_cast<jsErrCode>(0);

using Message = NatsPtr<natsMsg, natsMsg_Destroy>;

absl::Status ToStatus(natsStatus status, jsErrCode code = kNoCode) {
  if (status == NATS_OK) return absl::OkStatus();
  switch (code) {
    case JSStreamWrongLastSequenceErr:
      return absl::AbortedError("another worker has written first");
    case JSNoMessageFoundErr:
      return absl::NotFoundError("JetStream does not have it");
    case JSStreamNotFoundErr:
      return absl::UnavailableError("one of Lockstep's JetStream streams is missing");
    case JSClusterNoPeersErr:
    case JSInsufficientResourcesErr:
      return absl::ResourceExhaustedError("too few brokers are up, or have room");
    case JSStreamReplicasNotSupportedErr:
      return absl::UnimplementedError("the broker is not in a cluster");
    case JSNotEnabledErr:
    case JSNotEnabledForAccountErr:
      return absl::UnavailableError("JetStream has no leader at the moment, or is not enabled");
    default:
      break;
  }
  if (status == NATS_NOT_FOUND) return absl::NotFoundError("JetStream does not have it");
  if (status == NATS_MAX_PAYLOAD)
    return absl::OutOfRangeError("it is more than the brokers' max_payload");
  if (code != kNoCode) return absl::UnavailableError("JetStream refuses: " + LastError());
  return absl::UnavailableError(
      std::format("JetStream does not answer: {}", natsStatus_GetText(status)));
}

// Some refusals of a JetStream stream are not mended by waiting.
absl::Status ToDeclareStatus(natsStatus status, jsErrCode code) {
  switch (code) {
    case JSClusterNoPeersErr:
      if (!LastError().contains("insufficient storage")) break;
      [[fallthrough]];
    case JSStorageResourcesExceededErr:
    case JSStreamMaxStreamBytesExceededErr:
      return absl::OutOfRangeError("the NATS account or its brokers lack the room: " + LastError());
    case JSAccountResourcesExceededErr:
    case JSMaximumStreamsLimitErr:
    case JSNoLimitsErr:
    case JSStreamInvalidConfig:
    case JSStreamMaxBytesRequiredErr:
    case JSStreamSubjectOverlapErr:
      return absl::FailedPreconditionError("the NATS account does not allow it: " + LastError());
    default:
      break;
  }
  return ToStatus(status, code);
}

BrokerMessage Copied(natsMsg* message, uint64_t sequence, int64_t time) {
  const char* note = nullptr;
  natsMsgHeader_Get(message, kNoteHeader, &note);
  const auto size = static_cast<size_t>(natsMsg_GetDataLength(message));
  return {sequence, FromNanos(time), natsMsg_GetSubject(message),
          size > 0 ? std::string(natsMsg_GetData(message), size) : "", note != nullptr ? note : ""};
}

absl::StatusOr<BrokerMessage> Fetched(natsStatus status, jsErrCode code, natsMsg* message) {
  const Message owned(message);
  if (status != NATS_OK) return ToStatus(status, code);
  return Copied(message, natsMsg_GetSequence(message), natsMsg_GetTime(message));
}

}  // namespace

struct Broker::Connection {
  struct Stored {
    uint64_t sequence;
    bool is_duplicate;
  };

  // The library would queue a request while it reconnects, and send it when it is stale.
  absl::Status CheckConnected() const {
    if (natsConnection_Status(nats.get()) == NATS_CONN_STATUS_CONNECTED) return absl::OkStatus();
    return absl::UnavailableError("no broker can be reached");
  }

  absl::StatusOr<Stored> Publish(const Publication& publication, Headers headers) const {
    if (absl::Status status = CheckConnected(); !status.ok()) return status;
    natsMsg* message = nullptr;
    natsStatus status =
        natsMsg_Create(&message, publication.subject.c_str(), nullptr, publication.data.data(),
                       static_cast<int>(publication.data.size()));
    const Message owned(message);
    headers.insert({{kNoteHeader, publication.note},
                    {"Nats-Msg-Id", publication.id},
                    {"Nats-Rollup", publication.replaces ? "sub" : ""}});
    headers.insert(publication.headers.begin(), publication.headers.end());
    for (const auto& [name, value] : headers) {
      if (status == NATS_OK && !value.empty())
        status = natsMsgHeader_Set(message, name.c_str(), value.c_str());
    }
    jsPubAck* ack = nullptr;
    jsErrCode code = kNoCode;
    if (status == NATS_OK) status = js_PublishMsg(&ack, jetstream.get(), message, nullptr, &code);
    const NatsPtr<jsPubAck, jsPubAck_Destroy> owned_ack(ack);
    if (status == NATS_OK) return Stored{ack->Sequence, ack->Duplicate};
    // To a publisher, brokers that are short of room are only unavailable.
    const absl::Status error = ToStatus(status, code);
    return absl::IsResourceExhausted(error) ? absl::UnavailableError("the brokers are out of room")
                                            : error;
  }

  NatsConnection nats;
  NatsPtr<jsCtx, jsCtx_Destroy> jetstream;
  size_t max_payload = natsConnection_GetMaxPayload(nats.get());
};

absl::Status Broker::Check(const v1::ClusterSettings& settings) {
  return OptionsFor(settings).status();
}

absl::StatusOr<std::unique_ptr<Broker>> Broker::Connect(const v1::ClusterSettings& settings) {
  absl::StatusOr<NatsConnection> nats = OpenConnection(settings);
  if (!nats.ok()) return nats.status();
  auto connection = std::make_unique<Connection>(Connection{*std::move(nats)});
  if (connection->max_payload < 2 * kHeaderBytes)
    return absl::FailedPreconditionError("the brokers' max_payload is too small");
  jsOptions options;
  jsOptions_Init(&options);
  options.Wait = kWait.count();
  jsCtx* jetstream = nullptr;
  const natsStatus status = natsConnection_JetStream(&jetstream, connection->nats.get(), &options);
  if (status != NATS_OK) return ToStatus(status);
  connection->jetstream.reset(jetstream);
  return std::unique_ptr<Broker>(new Broker(std::move(connection)));
}

Broker::Broker(std::unique_ptr<Connection> connection) : connection_(std::move(connection)) {}
Broker::~Broker() = default;

bool Broker::is_connected() const { return connection_->CheckConnected().ok(); }

size_t Broker::max_data_bytes() const { return connection_->max_payload - kHeaderBytes; }

absl::StatusOr<std::string> Broker::LocalHost() const {
  char* host = nullptr;
  int port = 0;
  const natsStatus status = natsConnection_GetLocalIPAndPort(connection_->nats.get(), &host, &port);
  const std::unique_ptr<char, void (*)(void*)> owned(host, std::free);
  if (status != NATS_OK) return ToStatus(status);
  return std::string(host);
}

// Any account may ask every broker about its own connections, and each answer says who gives it.
std::map<std::string, std::string> Broker::Versions() {
  natsConnection* nats = connection_->nats.get();
  const std::string inbox = std::format("_INBOX.{:x}", RandomId());
  natsSubscription* subscription = nullptr;
  natsStatus status = natsConnection_SubscribeSync(&subscription, nats, inbox.c_str());
  const NatsPtr<natsSubscription, natsSubscription_Destroy> owned(subscription);
  if (status == NATS_OK) {
    status = natsConnection_PublishRequestString(nats, "$SYS.REQ.ACCOUNT.PING.CONNZ", inbox.c_str(),
                                                 R"({"limit": 1})");
  }
  std::map<std::string, std::string> versions;
  for (natsMsg* next = nullptr;
       status == NATS_OK &&
       natsSubscription_NextMsg(&next, subscription, kWaitForVersions.count()) == NATS_OK;) {
    const Message message(next);
    boost::json::error_code error;
    const boost::json::value answer = boost::json::parse(Copied(next, 0, 0).data, error);
    const auto text = [&](const char* path) {
      const boost::json::value* found = answer.find_pointer(path, error);
      return found != nullptr && found->is_string() ? std::string(found->get_string()) : "";
    };
    versions[text("/server/name")] = text("/server/ver");
  }
  return versions;
}

absl::StatusOr<Broker::AccountLimits> Broker::Limits() {
  jsAccountInfo* info = nullptr;
  jsErrCode code = kNoCode;
  const natsStatus status = js_GetAccountInfo(&info, connection_->jetstream.get(), nullptr, &code);
  const NatsPtr<jsAccountInfo, jsAccountInfo_Destroy> owned(info);
  if (status != NATS_OK) return ToStatus(status, code);
  AccountLimits limits{std::max<int64_t>(info->Limits.MaxStore, 0), info->Limits.MaxBytesRequired};
  for (const jsTier* tier : std::span(info->Tiers, info->TiersLen)) {
    limits.store_bytes = std::max(limits.store_bytes, tier->Limits.MaxStore);
    limits.needs_max_bytes |= tier->Limits.MaxBytesRequired;
  }
  return limits;
}

absl::Status Broker::Declare(const StreamSpec& spec, int replicas) {
  const absl::StatusOr<StreamInfo> state = InfoOf(spec.name);
  if (state.ok() ? state->replicas >= replicas : !absl::IsNotFound(state.status()))
    return state.status();
  std::vector<const char*> subjects(spec.subjects.size());
  std::ranges::transform(spec.subjects, subjects.begin(),
                         [](const std::string& one) { return one.c_str(); });
  jsStreamConfig config;
  jsStreamConfig_Init(&config);
  config.Name = spec.name.c_str();
  const std::string id = std::to_string(state.ok() ? state->id : RandomId());
  config.Description = id.c_str();
  config.Subjects = subjects.data();
  config.SubjectsLen = static_cast<int>(subjects.size());
  config.Storage = js_FileStorage;
  config.Replicas = replicas;
  config.Duplicates = kRememberIds.count();
  config.MaxAge = std::chrono::nanoseconds(spec.max_age).count();
  config.MaxBytes = state.ok() ? state->max_bytes : spec.max_bytes;
  if (config.MaxBytes > 0 && spec.max_age.count() == 0) config.Discard = js_DiscardNew;
  config.AllowRollup = spec.kind != StreamSpec::kPublic;
  if (spec.kind == StreamSpec::kBucket) config.MaxMsgsPerSubject = 1;
  jsErrCode code = kNoCode;
  const natsStatus status = (state.ok() ? js_UpdateStream : js_AddStream)(
      nullptr, connection_->jetstream.get(), &config, nullptr, &code);
  return ToDeclareStatus(status, code);
}

absl::StatusOr<Broker::StreamInfo> Broker::InfoOf(const std::string& js_stream) {
  jsStreamInfo* info = nullptr;
  jsErrCode code = kNoCode;
  const natsStatus status =
      js_GetStreamInfo(&info, connection_->jetstream.get(), js_stream.c_str(), nullptr, &code);
  const NatsPtr<jsStreamInfo, jsStreamInfo_Destroy> owned(info);
  if (code == JSStreamNotFoundErr) return absl::NotFoundError("there is no " + js_stream);
  if (status != NATS_OK) return ToStatus(status, code);
  const char* id = info->Config->Description;
  return StreamInfo{id != nullptr ? std::strtoull(id, nullptr, 10) : 0,
                    static_cast<int>(info->Config->Replicas),
                    info->State.Msgs > 0 ? info->State.LastSeq : 0, info->Config->MaxBytes};
}

absl::StatusOr<uint64_t> Broker::Publish(const Publication& publication) {
  const auto stored = connection_->Publish(publication, {});
  if (!stored.ok()) return stored.status();
  return stored->sequence;
}

// Before 2.9.21 the leader checks the last sequence before it replicates, so two writers at once
// may both pass. Ids are checked in the replicated order, and of two successors only one is stored.
absl::StatusOr<uint64_t> Broker::PublishAfter(uint64_t last, const Publication& publication) {
  const auto stored = connection_->Publish(
      publication, {{"Nats-Expected-Last-Subject-Sequence", std::to_string(last)},
                    {"Nats-Msg-Id", std::format("{}>{}", publication.subject, last)}});
  if (!stored.ok()) return stored.status();
  if (stored->is_duplicate) return ToStatus(NATS_ERR, JSStreamWrongLastSequenceErr);
  return stored->sequence;
}

absl::StatusOr<BrokerMessage> Broker::Get(const std::string& js_stream, uint64_t sequence) {
  if (absl::Status status = connection_->CheckConnected(); !status.ok()) return status;
  natsMsg* message = nullptr;
  jsErrCode code = kNoCode;
  const natsStatus status = js_GetMsg(&message, connection_->jetstream.get(), js_stream.c_str(),
                                      sequence, nullptr, &code);
  return Fetched(status, code, message);
}

absl::StatusOr<BrokerMessage> Broker::Last(const std::string& js_stream,
                                           const std::string& subject) {
  if (absl::Status status = connection_->CheckConnected(); !status.ok()) return status;
  natsMsg* message = nullptr;
  jsErrCode code = kNoCode;
  const natsStatus status = js_GetLastMsg(&message, connection_->jetstream.get(), js_stream.c_str(),
                                          subject.c_str(), nullptr, &code);
  return Fetched(status, code, message);
}

absl::Status Broker::Remove(const std::string& js_stream, uint64_t sequence) {
  if (absl::Status status = connection_->CheckConnected(); !status.ok()) return status;
  jsErrCode code = kNoCode;
  const natsStatus status =
      js_DeleteMsg(connection_->jetstream.get(), js_stream.c_str(), sequence, nullptr, &code);
  const bool is_gone = code == JSSequenceNotFoundErr || code == JSStreamMsgDeleteFailed;
  return is_gone ? absl::OkStatus() : ToStatus(status, code);
}

absl::StatusOr<Broker::Reader> Broker::Follow(const std::string& js_stream, uint64_t first) {
  jsSubOptions options;
  jsSubOptions_Init(&options);
  options.Stream = js_stream.c_str();
  options.Ordered = true;
  options.Config.DeliverPolicy = js_DeliverByStartSequence;
  options.Config.OptStartSeq = first;
  natsSubscription* subscription = nullptr;
  jsErrCode code = kNoCode;
  const natsStatus status =
      js_SubscribeSync(&subscription, connection_->jetstream.get(), ">", nullptr, &options, &code);
  if (status != NATS_OK) return ToStatus(status, code);
  return [owned = std::shared_ptr<natsSubscription>(subscription, natsSubscription_Destroy)](
             std::chrono::milliseconds wait) -> absl::StatusOr<std::optional<BrokerMessage>> {
    natsMsg* message = nullptr;
    natsStatus next = natsSubscription_NextMsg(&message, owned.get(), wait.count());
    const Message owned_message(message);
    if (next == NATS_TIMEOUT) return std::nullopt;
    jsMsgMetaData* about = nullptr;
    if (next == NATS_OK) next = natsMsg_GetMetaData(&about, message);
    const NatsPtr<jsMsgMetaData, jsMsgMetaData_Destroy> owned_about(about);
    if (next != NATS_OK) return ToStatus(next);
    return Copied(message, about->Sequence.Stream, about->Timestamp);
  };
}

uint64_t RandomId() {
  std::random_device random;
  return std::uniform_int_distribution<uint64_t>(1)(random);
}

}  // namespace lockstep::jetstream
