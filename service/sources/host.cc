#include "service/sources/host.h"

#include <algorithm>
#include <format>
#include <thread>

#include "service/base/wording.h"
#include "service/ingest/batch.h"

namespace lockstep {

bool SourceHost::Pause(Duration length) const {
  constexpr Duration kLookEvery = 50ms;
  for (; length > 0s && IsOn(); length -= kLookEvery)
    std::this_thread::sleep_for(std::min(length, kLookEvery));
  return IsOn();
}

absl::Status SourceHost::Persist(std::function_ref<absl::Status()> call) {
  for (bool has_failed = false;; has_failed = true) {
    absl::Status status = call();
    if (status.ok() && has_failed) Report(status);
    if (!MayPass(status) || !IsPatient()) return status;
    Report(status);
    if (!Pause(1s)) return status;
  }
}

void SourceHost::TellLosses(const v1::PushRequest& push, const v1::Ack& ack) {
  if (!ack.left_out().empty()) LeftOut("left out new channels: " + ack.left_out());
  if (const absl::Status late = CheckNoneDropped(push, ack); !late.ok())
    LeftOut(std::string(late.message()));
}

bool MayPass(const absl::Status& failure) {
  return absl::IsUnavailable(failure) || absl::IsDeadlineExceeded(failure) ||
         absl::IsAborted(failure) || absl::IsResourceExhausted(failure) ||
         absl::IsFailedPrecondition(failure);
}

absl::Status CheckNoneDropped(const v1::PushRequest& push, const v1::Ack& ack) {
  // A batch that is sent again gets the Ack of its writer's latest.
  if (ack.dropped() == 0 || (push.writer() != 0 && ack.batches() != push.number()))
    return absl::OkStatus();
  const bool ticks = CountTicks(push.batch()) > 0;
  return absl::OutOfRangeError(std::format(
      "dropped {} that came too late, and took any others: {}",
      Counted(ack.dropped(), ticks ? "value" : "row"),
      ticks ? "the stream has a row for that interval or a later one (see straggler_wait)"
            : "each row must be later than the stream's last, unless it was sent before"));
}

}  // namespace lockstep
