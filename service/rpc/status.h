// How the state of a call crosses the wire.
#pragma once

#include <absl/status/status.h>
#include <grpcpp/support/status.h>

#include <string>

namespace lockstep {

// Its presence tells a watch that is in place from one that failed on the way.
inline constexpr char kWatchingHeader[] = "lockstep-watching";

// gRPC and Abseil number their codes alike.
inline grpc::Status ToGrpc(const absl::Status& status) {
  return {static_cast<grpc::StatusCode>(status.code()), std::string(status.message())};
}

inline absl::Status FromGrpc(const grpc::Status& status) {
  return {static_cast<absl::StatusCode>(status.error_code()), status.error_message()};
}

}  // namespace lockstep
