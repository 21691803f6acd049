#include "service/server/listing.h"

#include <absl/strings/numbers.h>

#include <algorithm>
#include <memory>
#include <string>
#include <utility>

#include "service/base/names.h"

namespace lockstep {
namespace {

constexpr uint32_t kMaxPageSize = 1000;
// Well under the 4 MiB that gRPC clients accept by default.
constexpr size_t kMaxPageBytes = size_t{2} << 20;

size_t PageSize(uint32_t wanted) {
  return wanted == 0 ? kMaxPageSize : std::min(wanted, kMaxPageSize);
}

}  // namespace

absl::StatusOr<v1::ListAlarmsResponse> ListAlarmsPage(const AlarmHistory& history,
                                                      const v1::ListAlarmsRequest& request) {
  uint64_t after_id = 0;
  if (!request.page_token().empty() && !absl::SimpleAtoi(request.page_token(), &after_id)) {
    return Invalid("page_token {} is not one that ListAlarms gave", Quoted(request.page_token()));
  }
  AlarmPage page = history.List(after_id, PageSize(request.page_size()), kMaxPageBytes);
  v1::ListAlarmsResponse response;
  if (page.more) response.set_next_page_token(std::to_string(page.alarms.back().id()));
  for (v1::Alarm& alarm : page.alarms) *response.add_alarms() = std::move(alarm);
  response.set_revision(page.revision);
  response.set_dropped_alarms(page.dropped_alarms);
  return response;
}

void ListStreamsPage(const Registry& registry, const Grant& caller,
                     const v1::ListStreamsRequest& request, v1::ListStreamsResponse& response,
                     std::function<void()> done) {
  const size_t page_size = PageSize(request.page_size());
  auto streams = registry.List(caller, request.page_token(), page_size + 1);
  if (streams.size() > page_size) {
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

void CutToOnePage(const v1::ListStreamsRequest& request, v1::ListStreamsResponse& response) {
  auto& streams = *response.mutable_streams();
  std::sort(streams.pointer_begin(), streams.pointer_end(),
            [](const auto* a, const auto* b) { return a->name() < b->name(); });
  const int size = std::min(streams.size(), static_cast<int>(PageSize(request.page_size())));
  if (size == streams.size() && response.next_page_token().empty()) return;
  streams.DeleteSubrange(size, streams.size() - size);
  response.set_next_page_token(streams.rbegin()->name());
}

}  // namespace lockstep
