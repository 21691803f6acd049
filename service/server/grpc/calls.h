// The calls of the gRPC service, and what they share.
#pragma once

#include <absl/status/status.h>
#include <grpcpp/server_context.h>
#include <grpcpp/support/byte_buffer.h>
#include <grpcpp/support/server_callback.h>

#include "service/server/api.h"

namespace lockstep {

// On the wire every call is a two-way stream of bytes. Taking them as such lets a token be checked
// before the request is read, and tells a malformed request from the end of input.
using Reactor = grpc::ServerBidiReactor<grpc::ByteBuffer, grpc::ByteBuffer>;

// Empty if it is absent.
std::string_view HeaderOf(const grpc::CallbackServerContext& context, const char* name);
// `server` is where the call has come in.
absl::StatusOr<Caller> Admit(Api& api, const Method& method,
                             const grpc::CallbackServerContext& context, const Address& server);

struct Origin {
  Caller caller;
  // Whether a worker of a cluster has passed the call on.
  bool is_relayed = false;
};

// Each reactor frees itself when its call is done.
Reactor* StartCall(Api& api, const Method& method, grpc::CallbackServerContext& context,
                   const Address& server);
Reactor* StartAdmitted(Api& api, const Method& method, Origin origin,
                       grpc::CallbackServerContext& context);
Reactor* StartIngest(Api& api, Caller caller);
Reactor* StartWatch(Api& api, Caller caller, grpc::CallbackServerContext& context);
Reactor* StartBackup(Api& api, Caller caller);
Reactor* Refuse(const absl::Status& status);

absl::Status Decode(grpc::ByteBuffer& bytes, Message& message);
grpc::ByteBuffer Encode(const Message& message);

}  // namespace lockstep
