#include "service/server/grpc/calls.h"

#include <grpcpp/impl/codegen/proto_utils.h>

#include <string>
#include <utility>

#include "service/base/invalid.h"
#include "service/net/url.h"
#include "service/rpc/status.h"

namespace lockstep {
namespace {

class RefusedCall final : public Reactor {
 public:
  explicit RefusedCall(const absl::Status& status) { Finish(ToGrpc(status)); }
  void OnDone() override { delete this; }
};

class UnaryCall final : public Reactor {
 public:
  UnaryCall(Api& api, const Method& method, Origin origin, grpc::CallbackServerContext& context)
      : api_(api), method_(method), origin_(std::move(origin)), context_(context) {
    StartRead(&message_);
  }

  void OnReadDone(bool /*ok*/) override {
    Call call{origin_.caller, NewRequest(method_), message_.Length(),
              [this](const absl::Status& status, const Message* response) {
                if (!status.ok()) return Finish(ToGrpc(status));
                message_ = Encode(*response);
                StartWriteAndFinish(&message_, {}, grpc::Status::OK);
              },
              [this] { return context_.IsCancelled(); }};
    call.is_relayed = origin_.is_relayed;
    const absl::Status status = Decode(message_, *call.request);
    status.ok() ? api_.Answer(method_, std::move(call)) : Finish(ToGrpc(status));
  }

  void OnDone() override { delete this; }

 private:
  Api& api_;
  const Method& method_;
  const Origin origin_;
  grpc::CallbackServerContext& context_;
  grpc::ByteBuffer message_;
};

}  // namespace

std::string_view HeaderOf(const grpc::CallbackServerContext& context, const char* name) {
  const auto found = context.client_metadata().find(name);
  if (found == context.client_metadata().end()) return {};
  return {found->second.data(), found->second.size()};
}

absl::StatusOr<Caller> Admit(Api& api, const Method& method,
                             const grpc::CallbackServerContext& context, const Address& server) {
  // As in ipv4:127.0.0.1:50000.
  const std::string peer = UrlDecoded(context.peer());
  Endpoints ends{Address::Parse(peer.substr(peer.find(':') + 1)).value_or(Address()), server};
  if (server.host == "localhost")
    ends.server.host = peer.starts_with("ipv6") ? "[::1]" : "127.0.0.1";
  return api.access().Admit({HeaderOf(context, "authorization"), std::move(ends)}, method);
}

Reactor* StartCall(Api& api, const Method& method, grpc::CallbackServerContext& context,
                   const Address& server) {
  absl::StatusOr<Caller> caller = Admit(api, method, context, server);
  return caller.ok() ? StartAdmitted(api, method, {*std::move(caller)}, context)
                     : Refuse(caller.status());
}

Reactor* StartAdmitted(Api& api, const Method& method, Origin origin,
                       grpc::CallbackServerContext& context) {
  if (method.name() == "Ingest") return StartIngest(api, std::move(origin.caller));
  if (method.name() == "WatchAlarms") return StartWatch(api, std::move(origin.caller), context);
  if (method.name() == "Backup") return StartBackup(api, std::move(origin.caller));
  return new UnaryCall(api, method, std::move(origin), context);
}

Reactor* Refuse(const absl::Status& status) { return new RefusedCall(status); }

absl::Status Decode(grpc::ByteBuffer& bytes, Message& message) {
  if (!bytes.Valid()) return Invalid("the call has no request");
  if (grpc::SerializationTraits<Message>::Deserialize(&bytes, &message).ok())
    return absl::OkStatus();
  return Invalid("a request is not a valid {}; names must be UTF-8",
                 message.GetDescriptor()->name());
}

grpc::ByteBuffer Encode(const Message& message) {
  grpc::ByteBuffer bytes;
  bool owned = false;
  grpc::SerializationTraits<Message>::Serialize(message, &bytes, &owned);
  return bytes;
}

}  // namespace lockstep
