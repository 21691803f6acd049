// Passes calls on to the workers that own their streams. A worker does so to itself too, so there
// is one way for every call.
#pragma once

#include <memory>

#include "service/cluster/peers.h"
#include "service/server/grpc/calls.h"

namespace lockstep {

// For a call with one request and one response, about one stream or all. While its stream has no
// owner it is held. `keep` is let go once it is over.
void RelayCall(Api& api, const Peers& peers, const Method& method, std::shared_ptr<Call> call,
               std::shared_ptr<void> keep);

// For Ingest and WatchAlarms. It ends with UNAVAILABLE when its stream moves, and the client
// resumes.
Reactor* StartRelay(Api& api, const Peers& peers, const Method& method, Caller caller,
                    grpc::CallbackServerContext& context);

}  // namespace lockstep
