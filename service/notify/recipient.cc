#include "service/notify/recipient.h"

#include <format>
#include <utility>
#include <vector>

#include "service/base/json.h"
#include "service/base/time.h"
#include "service/monitor/phrases.h"
#include "service/notify/notification.h"

namespace lockstep {
namespace {

// Alertmanager looks at a group once in its group_interval, which is five minutes by default, and
// pages for no alert that has ended by then.
constexpr Duration kKeepFiring = 6min;
constexpr int kChannelsInBrief = 1;

// Any other refusal may be mended at the target, and the same notification then taken.
bool IsHopeless(int http_status) {
  return http_status == 400 || http_status == 413 || http_status == 422;
}

class HttpRecipient final : public Recipient {
 public:
  HttpRecipient(HttpClient client, const v1::NotifyTarget& target)
      : client_(std::move(client)),
        is_alertmanager_(target.webhook().empty()),
        keep_firing_(target.has_keep_firing_for() ? ToDuration(target.keep_firing_for())
                                                  : kKeepFiring) {}

  bool Wants(const v1::AlarmEvent& event) const override { return IsPaging(event); }
  bool forgets() const override { return is_alertmanager_; }
  void Interrupt() override { client_.Interrupt(); }

  // What is refused may only be too large.
  absl::Status Send(std::span<const v1::Notification> notifications) override {
    if (absl::Status status = Post(notifications); !absl::IsInvalidArgument(status)) return status;
    std::vector<v1::Notification> brief(std::from_range, notifications);
    for (v1::Notification& notification : brief) {
      v1::AlarmEvent& event = *notification.mutable_event();
      if (!event.has_alarm()) continue;
      *event.mutable_alarm() = WithClearest(event.alarm(), kChannelsInBrief);
      event.mutable_alarm()->clear_opening();
    }
    return Post(brief);
  }

 private:
  absl::Status Post(std::span<const v1::Notification> notifications) {
    const Time now = Now();
    const absl::StatusOr<HttpReply> reply =
        is_alertmanager_
            ? client_.Post("/api/v2/alerts", AlertsJson(notifications, now, now + keep_firing_),
                           "application/json")
            : client_.Post("", ToJson(notifications.front()), "application/json");
    if (!reply.ok() || reply->ok()) return reply.status();
    const std::string answer = std::format("the answer is HTTP {}", reply->status);
    return IsHopeless(reply->status) ? absl::InvalidArgumentError(answer)
                                     : absl::UnavailableError(answer);
  }

  HttpClient client_;
  const bool is_alertmanager_;
  const Duration keep_firing_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Recipient>> OpenHttpRecipient(const v1::NotifyTarget& target) {
  absl::StatusOr<HttpClient> client = OpenTarget(target);
  if (!client.ok()) return client.status();
  return std::make_unique<HttpRecipient>(*std::move(client), target);
}

}  // namespace lockstep
