#include "service/notify/notification.h"

#include <absl/strings/str_join.h>

#include <boost/json/serialize.hpp>
#include <format>
#include <regex>
#include <utility>

#include "service/base/invalid.h"
#include "service/base/names.h"
#include "service/base/time.h"
#include "service/monitor/phrases.h"
#include "service/net/url.h"
#include "service/notify/recipient.h"

namespace lockstep {
namespace {

using Fields = boost::json::object;

constexpr int kChannelsInSummary = 5;

std::string ChannelNames(const v1::Alarm& alarm) {
  return absl::StrJoin(
      alarm.channels(), ", ",
      [](std::string* text, const v1::NamedChannel& channel) { *text += channel.name(); });
}

std::string Summary(const v1::AlarmEvent& event) {
  const bool over = event.paging() == v1::PAGING_RESOLVE || event.alarm().has_closed_row();
  if (!event.has_alarm()) return over ? "the feed has resumed" : "the feed has stopped";
  const v1::Alarm& alarm = event.alarm();
  return std::format("{}{}: {}{}{}{}",
                     event.kind() == v1::AlarmEvent::KIND_ESCALATED ? "escalated: " : "",
                     Headline(alarm), ChannelNames(WithClearest(alarm, kChannelsInSummary)),
                     alarm.channels_size() > kChannelsInSummary ? ", ..." : "",
                     over ? " (" + CloseReasonText(alarm.close_reason()) + ")" : "",
                     alarm.rarity() > 0 ? "; rarity " + RarityText(alarm.rarity()) : "");
}

// Tells an incident's notifications apart. A stream without a log may raise an alarm's event again,
// under another revision.
std::string Step(const v1::AlarmEvent& event) {
  if (!event.has_alarm() || !IsPaging(event)) return std::to_string(event.revision());
  if (event.kind() == v1::AlarmEvent::KIND_ESCALATED) return std::format("page-{}", event.row());
  return event.paging() == v1::PAGING_PAGE ? "page" : "resolve";
}

// These are the alert's identity, so none may change while it fires. Alertmanager notifies only for
// a new alert, so each repeated page is one more.
Fields Labels(const v1::Notification& notification, uint32_t repeat) {
  Fields labels;
  for (const auto& [name, value] : notification.labels()) labels[name] = value;
  const bool is_alarm = notification.event().has_alarm();
  labels["alertname"] = is_alarm ? "LockstepAlarm" : "LockstepFeedStopped";
  labels["stream"] = notification.stream();
  if (is_alarm) labels["alarm"] = std::to_string(notification.event().alarm().id());
  if (repeat > 0) labels["alarm_escalation"] = std::to_string(repeat);
  return labels;
}

Fields Annotations(const v1::Notification& notification) {
  Fields annotations = {{"summary", notification.summary()}};
  if (!notification.event().has_alarm()) return annotations;
  const v1::Alarm& alarm = notification.event().alarm();
  const std::optional<Time> onset =
      alarm.has_onset_time() ? ToTime(alarm.onset_time()) : std::nullopt;
  annotations["since"] = onset ? TimeText(*onset) : std::format("row {}", alarm.onset_row());
  annotations["channels"] = ChannelNames(alarm);
  if (alarm.rarity() > 0) annotations["rarity"] = RarityText(alarm.rarity());
  if (!alarm.groups().empty()) annotations["groups"] = absl::StrJoin(alarm.groups(), ", ");
  return annotations;
}

}  // namespace

absl::StatusOr<HttpClient> OpenTarget(const v1::NotifyTarget& target) {
  if (target.webhook().empty() == target.alertmanager().empty())
    return Invalid("give one of `webhook` and `alertmanager`");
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
  return HttpClient::Open(
      {target.webhook() + target.alertmanager(), target.token_file(), target.ca_file()});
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

std::string AlertsJson(std::span<const v1::Notification> notifications, Time now, Time end) {
  boost::json::array alerts;
  for (const v1::Notification& notification : notifications) {
    Fields alert = {{"annotations", Annotations(notification)}, {"startsAt", TimeText(now)}};
    if (notification.event().paging() == v1::PAGING_RESOLVE) alert["endsAt"] = TimeText(end);
    if (!notification.url().empty()) alert["generatorURL"] = notification.url();
    for (uint32_t repeat = 0; repeat <= notification.event().repeated_pages(); ++repeat) {
      alert["labels"] = Labels(notification, repeat);
      alerts.emplace_back(alert);
    }
  }
  return boost::json::serialize(alerts);
}

}  // namespace lockstep
