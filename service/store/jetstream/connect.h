// Opens a libnats connection, with its login and TLS.
#pragma once

#include <absl/status/statusor.h>
#include <nats/nats.h>

#include <memory>
#include <type_traits>

#include "lockstep/v1/server.pb.h"

namespace lockstep::jetstream {

template <typename T, void (*kDestroy)(T*)>
using NatsPtr = std::unique_ptr<T, std::integral_constant<void (*)(T*), kDestroy>>;
using NatsOptions = NatsPtr<natsOptions, natsOptions_Destroy>;
using NatsConnection = NatsPtr<natsConnection, natsConnection_Destroy>;

absl::StatusOr<NatsOptions> OptionsFor(const v1::ClusterSettings& settings);
// Waits a while for brokers that are still starting.
absl::StatusOr<NatsConnection> OpenConnection(const v1::ClusterSettings& settings);

// That of this thread's last call to libnats, without the place in the library's source.
std::string LastError();

}  // namespace lockstep::jetstream
