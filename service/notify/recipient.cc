#include "service/notify/recipient.h"

#include <absl/time/clock.h>

#include <format>
#include <utility>

#include "service/base/json.h"
#include "service/notify/notice.h"

namespace lockstep {
namespace {

// Any other refusal may be mended at the target, and the same notification then taken.
bool IsHopeless(int http_status) {
  return http_status == 400 || http_status == 413 || http_status == 422;
}

class HttpRecipient final : public Recipient {
 public:
  HttpRecipient(Endpoint endpoint, bool is_alertmanager)
      : endpoint_(std::move(endpoint)), is_alertmanager_(is_alertmanager) {}

  bool Wants(const v1::AlarmEvent& event) const override { return IsPaging(event); }
  bool forgets() const override { return is_alertmanager_; }
  void Interrupt() override { endpoint_.Interrupt(); }

  absl::Status Send(std::span<const v1::Notification> notifications) override {
    const absl::StatusOr<EndpointReply> reply =
        is_alertmanager_ ? endpoint_.Post("/api/v2/alerts",
                                          AlertsJson(notifications, absl::GetCurrentTimeNanos()),
                                          "application/json")
                         : endpoint_.Post("", ToJson(notifications.front()), "application/json");
    if (!reply.ok() || reply->ok()) return reply.status();
    const std::string answer = std::format("the answer is HTTP {}", reply->status);
    return IsHopeless(reply->status) ? absl::InvalidArgumentError(answer)
                                     : absl::UnavailableError(answer);
  }

 private:
  Endpoint endpoint_;
  const bool is_alertmanager_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Recipient>> OpenHttpRecipient(const v1::NotifyTarget& target) {
  absl::StatusOr<Endpoint> endpoint = OpenTarget(target);
  if (!endpoint.ok()) return endpoint.status();
  return std::make_unique<HttpRecipient>(*std::move(endpoint), target.webhook().empty());
}

}  // namespace lockstep
