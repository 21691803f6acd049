#include "service/notify/recipient.h"

#include <absl/strings/ascii.h>

#include <format>
#include <utility>
#include <vector>

#include "service/base/json.h"
#include "service/base/time.h"
#include "service/monitor/phrases.h"
#include "service/notify/formats.h"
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
        target_(target),
        keep_firing_(target.has_keep_firing_for() ? ToDuration(target.keep_firing_for())
                                                  : kKeepFiring) {}

  bool Wants(const v1::AlarmEvent& event) const override { return IsPaging(event); }
  bool forgets() const override { return !target_.alertmanager().empty(); }
  void Interrupt() override { client_.Interrupt(); }

  // What is refused may only be too large.
  absl::Status Send(std::span<const v1::Notification> notifications) override {
    if (absl::Status status = Post(notifications); !absl::IsInvalidArgument(status)) return status;
    std::vector<v1::Notification> brief(std::from_range, notifications);
    for (v1::Notification& notification : brief) {
      v1::AlarmEvent& event = *notification.mutable_event();
      if (!event.has_alarm()) continue;
      *event.mutable_alarm() = WithClearest(event.alarm(), kChannelsInBrief);
      // An alert's labels come from it.
      if (!forgets()) event.mutable_alarm()->clear_opening();
    }
    return Post(brief);
  }

 private:
  absl::Status Post(std::span<const v1::Notification> notifications) {
    const v1::Notification& first = notifications.front();
    if (!target_.webhook().empty()) return PostJson("", ToJson(first));
    if (!target_.slack().empty()) return PostJson("", SlackJson(first));
    if (!target_.pagerduty().empty()) return PostToPagerDuty(first);
    const Time now = Now();
    return PostJson("/api/v2/alerts", AlertsJson(notifications, now, now + keep_firing_));
  }

  absl::Status PostToPagerDuty(const v1::Notification& notification) {
    const absl::StatusOr<std::string> key = ReadToken(target_.token_file());
    if (!key.ok()) return absl::UnavailableError(key.status().message());
    for (const std::string& body : PagerDutyJson(notification, *key)) {
      if (absl::Status status = PostJson("", body); !status.ok()) return status;
    }
    return absl::OkStatus();
  }

  absl::Status PostJson(const std::string& path, const std::string& body) {
    const absl::StatusOr<HttpReply> reply = client_.Post(path, body, "application/json");
    if (!reply.ok() || reply->ok()) return reply.status();
    const std::string answer = std::format("the answer is HTTP {}", reply->status);
    // PagerDuty answers 400 to a wrong key too, and that can be mended.
    if (!target_.pagerduty().empty() && absl::AsciiStrToLower(reply->body).contains("routing"))
      return absl::UnavailableError(answer + ", about the integration key");
    return IsHopeless(reply->status) ? absl::InvalidArgumentError(answer)
                                     : absl::UnavailableError(answer);
  }

  HttpClient client_;
  const v1::NotifyTarget target_;
  const Duration keep_firing_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Recipient>> OpenHttpRecipient(const v1::NotifyTarget& target) {
  absl::StatusOr<HttpClient> client = OpenTarget(target);
  if (!client.ok()) return client.status();
  return std::make_unique<HttpRecipient>(*std::move(client), target);
}

}  // namespace lockstep
