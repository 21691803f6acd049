// The server without its sockets: streams, limits and tokens, and the answer to every call that has
// one request and one response. gRPC and HTTP both lead here.
#pragma once

#include <absl/status/statusor.h>

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "service/server/auth/access.h"
#include "service/server/declarations.h"
#include "service/server/source_board.h"
#include "service/store/store.h"
#include "service/streams/limiter.h"
#include "service/streams/registry.h"
#include "service/streams/workers.h"

namespace lockstep {

using Message = google::protobuf::Message;
using Method = google::protobuf::MethodDescriptor;

const google::protobuf::ServiceDescriptor& LockstepService();
inline bool IsUnary(const Method& method) {
  return !method.client_streaming() && !method.server_streaming();
}
std::unique_ptr<Message> NewRequest(const Method& method);
std::unique_ptr<Message> NewResponse(const Method& method);
// As gRPC names it.
std::string PathOf(const Method& method);
// Any request with a field `stream` is about that stream.
std::optional<std::string> StreamOf(const Message& request);

struct Call {
  void Reply(const absl::Status& status, const Message* response = nullptr) {
    permits.clear();
    reply(status, response);
  }

  // One that Access has admitted to the method.
  Caller caller;
  std::unique_ptr<Message> request;
  size_t request_bytes = 0;
  // Called once, on any thread, which it must not hold up. There is a response if the status is OK.
  std::function<void(const absl::Status&, const Message* response)> reply;
  // Asked only until then.
  std::function<bool()> is_cancelled = [] { return false; };
  // Given back before the reply.
  std::vector<Permit> permits;
  // Whether a worker of a cluster has passed it on to this one.
  bool is_relayed = false;
};

// Thread-safe.
class Api {
 public:
  // The limits must be complete. Unless the store is shared, call registry().Recover() first.
  Api(std::unique_ptr<Store> store, std::unique_ptr<Access> access, const v1::Limits& limits);
  // Finishes the work in hand, and stores it.
  ~Api();

  // Returns at once. To add a call, give it a role in service.proto and a line in api.cc.
  void Answer(const Method& method, Call call);

  // In a cluster, calls about streams go to this, and come back relayed to their owners. Set it
  // before the first call.
  using Router = std::function<void(const Method&, std::shared_ptr<Call>)>;
  void SetRouter(Router router) { router_ = std::move(router); }

  Access& access() { return *access_; }
  Declarations& declarations() { return declarations_; }
  SourceBoard& sources() { return sources_; }
  Limiter& limiter() { return limiter_; }
  Registry& registry() { return registry_; }
  Store& store() { return *store_; }
  Workers& workers() { return workers_; }
  // For long work that belongs to no stream. Streams come first, and each call has a thread.
  Workers& side_workers() { return side_workers_; }

 private:
  std::unique_ptr<Access> access_;
  Declarations declarations_;
  SourceBoard sources_;
  Limiter limiter_;
  Workers workers_;
  Workers side_workers_;
  std::unique_ptr<Store> store_;
  Registry registry_;
  Router router_;
};

}  // namespace lockstep
