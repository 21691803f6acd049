#include "service/notify/notification.h"

#include <absl/strings/str_join.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <format>
#include <regex>
#include <utility>

#include "service/base/invalid.h"
#include "service/base/names.h"
#include "service/base/time.h"

#include "service/net/url.h"
#include "service/notify/page_text.h"
#include "service/notify/recipient.h"

namespace lockstep {
namespace {

// Tells an incident's notifications apart. A stream without a log may raise an alarm's event again,
// under another revision.
std::string Step(const v1::AlarmEvent& event) {
  if (!event.has_alarm() || !IsPaging(event)) return std::to_string(event.revision());
  if (event.kind() == v1::AlarmEvent::KIND_ESCALATED) return std::format("page-{}", event.row());
  return event.paging() == v1::PAGING_PAGE ? "page" : "resolve";
}

}  // namespace

std::string KindOf(const v1::NotifyTarget& target) {
  if (!target.slack().empty()) return "slack";
  if (!target.pagerduty().empty()) return "pagerduty";
  return target.webhook().empty() ? "alertmanager" : "webhook";
}

absl::StatusOr<HttpClient> OpenTarget(const v1::NotifyTarget& target) {
  const std::array urls = {target.webhook(), target.alertmanager(), target.slack(),
                           target.pagerduty()};
  if (std::ranges::count(urls, std::string()) + 1 != std::ssize(urls))
    return Invalid("give one of `webhook`, `alertmanager`, `slack` and `pagerduty`");
  if (!(target.least_rarity() >= 0) || std::isinf(target.least_rarity()))
    return Invalid("`least_rarity` is a number from 0 up");
  // It becomes a file's name.
  if (target.name().size() > 64 || !std::regex_match(target.name(), std::regex("[a-z0-9_-]+"))) {
    return Invalid("`name` must be up to 64 lower-case letters, digits, - and _");
  }
  if (target.has_keep_firing_for()) {
    if (target.alertmanager().empty()) return Invalid("`keep_firing_for` is for an Alertmanager");
    if (absl::Status status = CheckDuration("keep_firing_for", target.keep_firing_for());
        !status.ok())
      return status;
  }
  if (target.pagerduty().empty())
    return HttpClient::Open({absl::StrJoin(urls, ""), target.token_file(), target.ca_file()});
  // Its key goes in the body.
  const absl::StatusOr<std::string> key = ReadToken(target.token_file());
  if (!key.ok()) return key.status();
  if (key->empty()) return Invalid("`pagerduty` needs a `token_file` with the integration key");
  return HttpClient::Open({target.pagerduty(), "", target.ca_file()});
}

absl::Status CheckLabelName(const std::string& name) {
  if (name.size() <= kMaxNameBytes &&
      std::regex_match(name,
                       std::regex("(?!(alertname|stream|alarm|alarm_escalation)$)[a-zA-Z_]\\w*")))
    return absl::OkStatus();
  return Invalid(
      "a label's name is letters, digits and _, and not alertname, stream, alarm or "
      "alarm_escalation");
}

v1::Notification MakeNotification(const std::string& stream, uint64_t stream_id,
                                  v1::AlarmEvent event, const v1::NotifyTarget& target,
                                  const std::string& page_url) {
  v1::Notification notification;
  const std::string subject = event.has_alarm() ? std::to_string(event.alarm().id()) : "feed";
  notification.set_incident(std::format("{:x}-{}", stream_id, subject));
  notification.set_id(notification.incident() + "-" + Step(event));
  notification.set_stream(stream);
  notification.set_summary(stream + ": " + Summary(event));
  if (!page_url.empty()) {
    notification.set_url(std::format("{}#stream={}{}", page_url, UrlEncoded(stream),
                                     event.has_alarm() ? "&alarm=" + subject : ""));
  }

  *notification.mutable_event() = std::move(event);
  *notification.mutable_labels() = target.labels();
  return notification;
}

v1::Notification MakeTestPage(const v1::NotifyTarget& target) {
  v1::AlarmEvent event;
  event.set_kind(v1::AlarmEvent::KIND_OPENED);
  event.set_paging(v1::PAGING_PAGE);
  v1::Alarm& alarm = *event.mutable_alarm();
  // So that no target takes it for the test before.
  const auto id = static_cast<uint64_t>(ToNanos(Now()));
  alarm.set_id(id);
  alarm.set_pattern(v1::PATTERN_SHIFT);
  v1::NamedChannel& channel = *alarm.add_channels();
  channel.set_name("this is only a test");
  channel.set_observed(1);
  return MakeNotification("lockstep-test", id, std::move(event), target, "");
}

}  // namespace lockstep
