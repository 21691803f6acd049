// The two streaming calls, and what all calls share.
#pragma once

#include <absl/status/status.h>
#include <grpcpp/support/byte_buffer.h>
#include <grpcpp/support/server_callback.h>
#include <grpcpp/support/status.h>

#include <string>

#include "service/server/registry.h"
#include "service/server/workers.h"

namespace lockstep {

// Ingest decodes its own requests, because gRPC would report a malformed one as the end of input.
using IngestReactor = grpc::ServerBidiReactor<grpc::ByteBuffer, grpc::ByteBuffer>;
using WatchReactor = grpc::ServerWriteReactor<v1::WatchAlarmsResponse>;

// Each reactor frees itself when its call is done.
IngestReactor* StartIngest(Registry& registry);
WatchReactor* StartWatch(Registry& registry, Workers& workers,
                         const v1::WatchAlarmsRequest& request);

inline grpc::Status ToGrpc(const absl::Status& status) {
  return {static_cast<grpc::StatusCode>(status.code()), std::string(status.message())};
}

}  // namespace lockstep
