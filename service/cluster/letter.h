// What a message on one of the input subjects means.
#pragma once

#include <absl/status/status.h>

#include <string>

#include "service/server/api.h"
#include "service/store/jetstream/broker.h"

namespace lockstep {

// The stream that the subject names.
std::string AddresseeOf(const BrokerMessage& letter);

// Gives the message to its stream, and waits. The stream remembers `writer` and the message's
// sequence, so it applies the message once however often it is given.
absl::Status HandOver(Api& api, uint64_t writer, const BrokerMessage& letter);

}  // namespace lockstep
