#include "service/server/listing.h"

#include <absl/strings/numbers.h>

#include <algorithm>
#include <format>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "service/base/invalid.h"
#include "service/base/quoting.h"
#include "service/monitor/phrases.h"

namespace lockstep {
namespace {

constexpr uint32_t kMaxListingSize = 1000;
// Well under the 4 MiB that gRPC clients accept by default.
constexpr size_t kMaxListingBytes = size_t{2} << 20;

size_t ListingSize(uint32_t wanted) {
  return wanted == 0 ? kMaxListingSize : std::min(wanted, kMaxListingSize);
}

std::string TokenAfter(const v1::Alarm& last, bool by_rarity) {
  return by_rarity ? std::format("{}:{}", last.id(), last.rarity()) : std::to_string(last.id());
}

std::optional<AlarmRank> ParseToken(const std::string& token, bool by_rarity) {
  AlarmRank rank;
  if (token.empty()) return rank;
  const size_t colon = token.find(':');
  if (by_rarity != (colon != std::string::npos) ||
      !absl::SimpleAtoi(token.substr(0, colon), &rank.id) ||
      (by_rarity && !absl::SimpleAtod(token.substr(colon + 1), &rank.rarity)))
    return std::nullopt;
  return rank;
}

}  // namespace

absl::StatusOr<v1::ListAlarmsResponse> ListAlarms(const AlarmHistory& history,
                                                  const v1::ListAlarmsRequest& request) {
  if (!v1::ListAlarmsRequest::Sort_IsValid(request.sort()))
    return Invalid("sort must be SORT_ID or SORT_RARITY");
  const bool by_rarity = request.sort() == v1::ListAlarmsRequest::SORT_RARITY;
  const std::optional<AlarmRank> after = ParseToken(request.page_token(), by_rarity);
  if (!after) {
    return Invalid("page_token {} is not one that ListAlarms gave for this sort",
                   Quoted(request.page_token()));
  }
  const size_t size = ListingSize(request.page_size());
  const AlarmFilter filter{request.after_revision(), request.channel()};
  AlarmListing listing = by_rarity ? history.ListByRarity(*after, size, kMaxListingBytes, filter)
                                   : history.List(after->id, size, kMaxListingBytes, filter);
  v1::ListAlarmsResponse response;
  if (listing.more) response.set_next_page_token(TokenAfter(listing.alarms.back(), by_rarity));
  for (v1::Alarm& alarm : listing.alarms) {
    if (request.brief()) {
      *response.add_lines() = LineOf(alarm);
    } else {
      *response.add_alarms() = std::move(alarm);
    }
  }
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
          status->set_silences(whole.silences());
          status->set_acknowledged_alarms(whole.acknowledged_alarms());
          *status->mutable_open_alarm_ids() = whole.open_alarm_ids();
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
