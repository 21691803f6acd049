// Opens a gRPC channel to a Lockstep server, for a client or for another worker.
#pragma once

#include <grpcpp/channel.h>

#include <chrono>
#include <memory>
#include <optional>
#include <string>

#include "lockstep/v1/access.pb.h"

namespace lockstep {

struct ChannelTiming {
  // Between attempts to connect.
  std::chrono::milliseconds first_backoff;
  std::chrono::milliseconds longest_backoff;
  // Pings find a server that vanished without closing its calls.
  std::chrono::milliseconds ping_every;
  // For the answer to a ping, and for a connection. Default: gRPC's.
  std::optional<std::chrono::milliseconds> timeout;
};

// With any field of the credentials set, it uses TLS. It connects on its first call.
std::shared_ptr<grpc::Channel> OpenChannel(const std::string& address,
                                           const v1::Credentials& credentials,
                                           const ChannelTiming& timing);

}  // namespace lockstep
