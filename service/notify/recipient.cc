#include "service/notify/recipient.h"

#include <format>
#include <utility>

#include "service/base/json.h"
#include "service/base/time.h"
#include "service/notify/notification.h"

namespace lockstep {
namespace {

// Any other refusal may be mended at the target, and the same notification then taken.
bool IsHopeless(int http_status) {
  return http_status == 400 || http_status == 413 || http_status == 422;
}

class HttpRecipient final : public Recipient {
 public:
  HttpRecipient(HttpClient client, bool is_alertmanager)
      : client_(std::move(client)), is_alertmanager_(is_alertmanager) {}

  bool Wants(const v1::AlarmEvent& event) const override { return IsPaging(event); }
  bool forgets() const override { return is_alertmanager_; }
  void Interrupt() override { client_.Interrupt(); }

  absl::Status Send(std::span<const v1::Notification> notifications) override {
    const absl::StatusOr<HttpReply> reply =
        is_alertmanager_
            ? client_.Post("/api/v2/alerts", AlertsJson(notifications, Now()), "application/json")
            : client_.Post("", ToJson(notifications.front()), "application/json");
    if (!reply.ok() || reply->ok()) return reply.status();
    const std::string answer = std::format("the answer is HTTP {}", reply->status);
    return IsHopeless(reply->status) ? absl::InvalidArgumentError(answer)
                                     : absl::UnavailableError(answer);
  }

 private:
  HttpClient client_;
  const bool is_alertmanager_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Recipient>> OpenHttpRecipient(const v1::NotifyTarget& target) {
  absl::StatusOr<HttpClient> client = OpenTarget(target);
  if (!client.ok()) return client.status();
  return std::make_unique<HttpRecipient>(*std::move(client), target.webhook().empty());
}

}  // namespace lockstep
