#include "service/server/listing.h"

#include <absl/strings/numbers.h>

#include <algorithm>
#include <memory>
#include <string>
#include <utility>

#include "service/base/invalid.h"
#include "service/base/quoting.h"

namespace lockstep {
namespace {

constexpr uint32_t kMaxListingSize = 1000;
// Well under the 4 MiB that gRPC clients accept by default.
constexpr size_t kMaxListingBytes = size_t{2} << 20;

size_t ListingSize(uint32_t wanted) {
  return wanted == 0 ? kMaxListingSize : std::min(wanted, kMaxListingSize);
}

}  // namespace

absl::StatusOr<v1::ListAlarmsResponse> ListAlarms(const AlarmHistory& history,
                                                  const v1::ListAlarmsRequest& request) {
  uint64_t after_id = 0;
  if (!request.page_token().empty() && !absl::SimpleAtoi(request.page_token(), &after_id)) {
    return Invalid("page_token {} is not one that ListAlarms gave", Quoted(request.page_token()));
  }
  AlarmListing listing = history.List(after_id, ListingSize(request.page_size()), kMaxListingBytes);
  v1::ListAlarmsResponse response;
  if (listing.more) response.set_next_page_token(std::to_string(listing.alarms.back().id()));
  for (v1::Alarm& alarm : listing.alarms) *response.add_alarms() = std::move(alarm);
  response.set_revision(listing.revision);
  response.set_dropped_alarms(listing.dropped_alarms);
  return response;
}

void StartListingStreams(const Registry& registry, const Grant& caller,
                         const v1::ListStreamsRequest& request, v1::ListStreamsResponse& response,
                         std::function<void()> done) {
  const size_t size = ListingSize(request.page_size());
  auto streams = registry.List(caller.streams(), request.page_token(), size + 1);
  if (streams.size() > size) {
    streams.pop_back();
    response.set_next_page_token(streams.back()->name());
  }
  // The last task to let go of this runs `done`.
  const std::shared_ptr<void> pending(nullptr, [done = std::move(done)](void*) { done(); });
  for (const auto& listed : streams) {
    listed->Post(
        [pending, status = response.add_streams(), brief = request.brief()](Stream& stream) {
          v1::StreamStatus whole = stream.Status();
          status->set_name(whole.name());
          status->set_state(whole.state());
          if (!brief) *status = std::move(whole);
          stream.WhenSettled([pending](const absl::Status&) {});
        });
  }
}

void TrimListing(const v1::ListStreamsRequest& request, v1::ListStreamsResponse& response) {
  auto& streams = *response.mutable_streams();
  std::sort(streams.pointer_begin(), streams.pointer_end(),
            [](const auto* a, const auto* b) { return a->name() < b->name(); });
  const int size = std::min(streams.size(), static_cast<int>(ListingSize(request.page_size())));
  if (size == streams.size() && response.next_page_token().empty()) return;
  streams.DeleteSubrange(size, streams.size() - size);
  response.set_next_page_token(streams.rbegin()->name());
}

}  // namespace lockstep
