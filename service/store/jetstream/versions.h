// Which versions of NATS a cluster is safe on.
#pragma once

#include <absl/status/status.h>

#include "service/store/jetstream/broker.h"

namespace lockstep::jetstream {

// Fails, naming it, if one of several brokers is of a version whose replicas can fall out of step.
absl::Status CheckVersions(Broker& broker);

}  // namespace lockstep::jetstream
