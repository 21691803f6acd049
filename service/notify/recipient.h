// Where a Notifier sends.
#pragma once

#include <absl/status/statusor.h>

#include <memory>
#include <span>

#include "lockstep/v1/server.pb.h"
#include "lockstep/v1/service.pb.h"
#include "service/streams/alarm_history.h"

namespace lockstep {

// Only Interrupt is thread-safe.
class Recipient {
 public:
  virtual ~Recipient() = default;

  virtual bool Wants(const v1::AlarmEvent& event) const = 0;
  // Whether what is unresolved must be sent again and again. Only then do several come at once.
  virtual bool forgets() const { return false; }
  // Blocks. Fails with UNAVAILABLE if another try may succeed.
  virtual absl::Status Send(std::span<const v1::Notification> notifications) = 0;
  virtual void Interrupt() {}
};

// Any target of the config file. It makes no call.
absl::StatusOr<std::unique_ptr<Recipient>> OpenHttpRecipient(const v1::NotifyTarget& target);

}  // namespace lockstep
