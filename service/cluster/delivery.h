// How a cluster tells of its alarms: on a subject, and with bookmarks that follow a stream to its
// next owner.
#pragma once

#include <memory>
#include <string>

#include "service/base/time.h"
#include "service/notify/bookmarks.h"
#include "service/notify/recipient.h"
#include "service/store/jetstream/broker.h"

namespace lockstep {

// Publishes every event of an alarm, and each page about a feed, on the stream's subject.
std::unique_ptr<Recipient> AlarmSubjects(jetstream::Broker& broker);

// A target that is new hears of no event before `now`.
absl::StatusOr<std::unique_ptr<Bookmarks>> OpenSharedBookmarks(jetstream::Broker& broker,
                                                               const std::string& target, Time now);
// For a restored stream: no target is to hear of its events up to this revision.
absl::Status MarkAsNotified(jetstream::Broker& broker, uint64_t stream_id, uint64_t revision);

}  // namespace lockstep
