// What a message on one of the input subjects means.
#pragma once

#include <absl/status/status.h>

#include <string>

#include "service/server/api.h"
#include "service/store/jetstream/broker.h"

namespace lockstep {

// The stream that the subject names.
std::string StreamNameOf(const jetstream::BrokerMessage& message);

// Gives the message to its stream, and waits. The stream remembers `writer` and the message's
// sequence, so it applies the message once however often it is given.
absl::Status ApplyMessage(Api& api, uint64_t writer, const jetstream::BrokerMessage& message);

}  // namespace lockstep
