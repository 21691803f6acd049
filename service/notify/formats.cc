#include "service/notify/formats.h"

#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>

#include <boost/json/serialize.hpp>
#include <format>
#include <map>
#include <regex>
#include <utility>

#include "service/base/wording.h"
#include "service/monitor/phrases.h"
#include "service/notify/notification.h"
#include "service/notify/page_text.h"

namespace lockstep {
namespace {

using Fields = boost::json::object;
using LabelMap = std::map<std::string, std::string>;

constexpr size_t kMostSlackText = 3000;
constexpr size_t kMostPagerDutySummary = 1024;

// Those of a name such as load{host="b",job="web"}, but for values with an escape.
LabelMap LabelsIn(const std::string& name) {
  static const std::regex kLabel(R"re([{,]([a-zA-Z]\w*)="((?:[^"\\]|\\.)*)")re");
  LabelMap labels;
  for (std::sregex_iterator label(name.begin(), name.end(), kLabel), end; label != end; ++label) {
    if (!label->str(2).contains('\\') && CheckLabelName(label->str(1)).ok())
      labels[label->str(1)] = label->str(2);
  }
  return labels;
}

// An alarm's group when it opened, and the labels that its clearest channels shared.
LabelMap SharedLabels(const v1::Opening& opening) {
  LabelMap shared;
  for (bool first = true; const v1::NamedChannel& channel : opening.clearest()) {
    LabelMap own = LabelsIn(channel.name());

    if (std::exchange(first, false)) shared = own;
    std::erase_if(shared, [&](const auto& label) { return own[label.first] != label.second; });
  }
  if (!opening.group().empty()) shared["group"] = opening.group();
  return shared;
}

// These are the alert's identity, so none may change while it fires. Alertmanager notifies only for
// a new alert, so each repeated page is one more.
Fields Labels(const v1::Notification& notification, uint32_t repeat) {
  const v1::Alarm& alarm = notification.event().alarm();
  Fields labels;
  for (const auto& [name, value] : SharedLabels(alarm.opening())) labels[name] = value;
  labels["severity"] = Severity(alarm.opening().rarity(), repeat);
  for (const auto& [name, value] : notification.labels()) labels[name] = value;
  const bool is_alarm = notification.event().has_alarm();
  labels["alertname"] = is_alarm ? "LockstepAlarm" : "LockstepFeedStopped";
  labels["stream"] = notification.stream();
  if (is_alarm) labels["alarm"] = std::to_string(alarm.id());
  if (repeat > 0) labels["alarm_escalation"] = std::to_string(repeat);
  return labels;
}

Fields Annotations(const v1::Notification& notification) {
  Fields annotations = {{"summary", notification.summary()},
                        {"description", Description(notification.event())}};
  if (!notification.event().has_alarm()) return annotations;
  const v1::Alarm& alarm = notification.event().alarm();
  annotations["since"] = Since(alarm);
  annotations["channels"] = ChannelNames(alarm);
  if (alarm.rarity() > 0) annotations["rarity"] = RarityText(alarm.rarity());
  if (!alarm.groups().empty()) annotations["groups"] = absl::StrJoin(alarm.groups(), ", ");
  return annotations;
}

// Otherwise a channel that is named <!channel> would call everyone.
std::string SlackText(const std::string& text) {
  return Shortened(absl::StrReplaceAll(text, {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}}),
                   kMostSlackText);
}

Fields SlackSection(const char* type, const std::string& text) {
  return {{"type", "section"}, {"text", Fields{{"type", type}, {"text", text}}}};
}

}  // namespace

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

std::string SlackJson(const v1::Notification& notification) {
  const bool resolves = notification.event().paging() == v1::PAGING_RESOLVE;
  const std::string title = SlackText((resolves ? "Resolved: " : "") + notification.summary());
  boost::json::array blocks;
  blocks.emplace_back(SlackSection("plain_text", title));
  if (!resolves && notification.event().has_alarm())
    blocks.emplace_back(SlackSection("plain_text", SlackText(Description(notification.event()))));
  if (!notification.url().empty())
    blocks.emplace_back(
        SlackSection("mrkdwn", "<" + SlackText(notification.url()) + "|Open in Lockstep>"));
  return boost::json::serialize(Fields{{"text", title}, {"mrkdwn", false}, {"blocks", blocks}});
}

// PagerDuty calls nobody for a key that is open already, so each repeated page has its own.
std::vector<std::string> PagerDutyJson(const v1::Notification& notification,
                                       const std::string& routing_key) {
  const v1::AlarmEvent& event = notification.event();
  const bool resolves = event.paging() == v1::PAGING_RESOLVE;
  Fields body = {{"routing_key", routing_key}, {"event_action", resolves ? "resolve" : "trigger"}};
  if (!resolves) {
    Fields details = Annotations(notification);
    for (const auto& [name, value] : notification.labels()) details[name] = value;
    // By default PagerDuty takes a warning as not urgent.
    body["payload"] = Fields{
        {"summary", Shortened(notification.summary(), kMostPagerDutySummary)},
        {"source", notification.stream()},
        {"severity",
         event.has_alarm() && Severity(event.alarm().rarity(), event.repeated_pages()) == "critical"
             ? "critical"
             : "error"},
        {"custom_details", details}};
    body["client"] = "Lockstep";
    if (!notification.url().empty()) body["client_url"] = notification.url();
  }
  std::vector<std::string> bodies;
  for (uint32_t repeat = resolves ? 0 : event.repeated_pages(); repeat <= event.repeated_pages();
       ++repeat) {
    body["dedup_key"] = std::format("{}-{}", notification.incident(), repeat);
    bodies.push_back(boost::json::serialize(body));
  }
  return bodies;
}

}  // namespace lockstep
