// The part of Describer that puts a stream's status into words.
#include <absl/strings/ascii.h>

#include <cmath>
#include <format>
#include <string_view>
#include <utility>

#include "client/cli/render/describe.h"
#include "client/cli/render/wording.h"
#include "service/base/wording.h"
#include "service/monitor/phrases.h"

namespace lockstep::cli {
namespace {

std::string OneIn(double rows) { return "one in " + Counted(std::llround(rows), "row"); }

std::string AlarmCount(const v1::StreamStatus& status) {
  std::string text = std::format("{} so far", status.alarms());
  if (status.open_alarm_ids().empty()) return text;
  return text + "; open: " + Listed(status.open_alarm_ids(), [](uint64_t id) {
           return std::to_string(id);
         });
}

std::string AlarmRate(const v1::StreamStatus& status) {
  const std::string observed = status.has_observed_alarm_every_rows()
                                   ? OneIn(status.observed_alarm_every_rows()) + ", true or false"
                                   : "none";
  return std::format("observed {}; false alarms set to {}", observed,
                     OneIn(status.false_alarm_every_rows()));
}

std::string CycleText(const v1::CycleStatus& cycle) {
  const std::string period = cycle.has_period_seconds()
                                 ? LengthText(cycle.period_seconds())
                                 : std::format("{:.5g} rows", cycle.period_rows());
  return std::format("{} in {}", period, Counted(cycle.channels(), "channel"));
}

constexpr int kMostShown = 10;

void AddRoutines(const v1::StreamStatus& status, std::vector<std::string>& lines) {
  for (int i = 0; i < std::min(status.routines_size(), kMostShown); ++i) {
    const v1::Routine& routine = status.routines(i);
    lines.push_back(
        Field(i == 0 ? "routines" : "", routine.channel() + " " + RoutineText(routine)));
  }
  if (status.routines_size() > kMostShown) lines.push_back(Field("", "--json lists more"));
}

void AddWaiting(const v1::StreamStatus& status, std::vector<std::string>& lines) {
  if (status.waiting_channels() == 0) return;
  lines.push_back(Field("waiting", Counted(status.waiting_channels(), "channel")));
  for (int i = 0; i < std::min(status.waiting_size(), kMostShown); ++i) {
    const v1::WaitingChannel& channel = status.waiting(i);
    const std::string lack =
        channel.constant() ? "has never changed"
                           : std::format("has {} of the {} that it needs", channel.values_seen(),
                                         Counted(channel.values_needed(), "value"));
    lines.push_back(Field("", channel.name() + " " + lack));
  }
}

}  // namespace

std::string Describer::Feed(const v1::FeedStatus& feed) const {
  if (!feed.has_last_arrival_time()) return "nothing has arrived";
  const std::string arrival = Clock(feed.last_arrival_time());
  switch (feed.phase()) {
    case v1::FeedStatus::PHASE_STOPPED:
      return "stopped; nothing has arrived since " + arrival;
    case v1::FeedStatus::PHASE_HISTORY:
      return "history; nothing pages until the rows reach the present";
    default:
      return "live; stale if nothing arrives by " + Clock(feed.stale_time());
  }
}

std::vector<std::string> Describer::Status(const v1::StreamStatus& status) const {
  std::string data = Counted(status.rows(), "row") + " of " + Counted(status.channels(), "channel");
  if (status.has_last_time()) data += ", up to " + ZonedTime(status.last_time());
  std::vector<std::string> lines = {std::format("{}: {}", status.name(), StateText(status)),
                                    Field("data", data), Field("feed", Feed(status.feed())),
                                    Field("alarms", AlarmCount(status)),
                                    Field("alarm rate", AlarmRate(status))};
  if (status.has_source()) lines.push_back(Field("source", SourceText(status.source())));
  if (status.warmup_progress() >= 1 && status.rows() > 0) {
    lines.push_back(Field("rarity", std::format("{} on the last row; an alarm opens past {:.1f}",
                                                RarityText(status.rarity()),
                                                std::log10(status.false_alarm_every_rows()))));
  }
  const auto add_count = [&](std::string_view label, uint64_t count, std::string_view noun) {
    if (count > 0) lines.push_back(Field(label, Counted(count, noun)));
  };
  add_count("in force", status.silences(), "silence");
  add_count("unusable", status.unusable_values(), "value");
  add_count("dropped", status.feed().late_ticks(), "late tick");
  add_count("dropped", status.feed().late_rows(), "late row");
  if (status.feed().has_resume_time())
    lines.push_back(
        Field("clock", "the last row's time is in doubt, so earlier rows are taken too"));
  add_count("factors", status.factors(), "common factor");
  if (!status.cycles().empty())
    lines.push_back(Field("cycles", Listed(status.cycles(), CycleText)));
  AddRoutines(status, lines);
  AddWaiting(status, lines);
  std::string_view label = "detectors";
  for (const v1::DetectorStatus& detector : status.detectors()) {
    lines.push_back(
        Field(std::exchange(label, ""), std::format("{} {:.1f} (threshold {:.1f})", detector.name(),
                                                    detector.score(), detector.threshold())));
  }
  return lines;
}

std::string SourceText(const v1::SourceStatus& source) {
  std::string text = std::format("{}, {}", source.kind(),
                                 Words(v1::SourceStatus::State_Name(source.state()), "STATE_"));
  if (source.has_lag())
    text += ", " + LengthText(static_cast<double>(source.lag().seconds())) + " behind";
  if (!source.has_last_error_time()) return text;
  return std::format("{}; last error, at {}: {}", text,
                     Describer({}).Clock(source.last_error_time()), source.last_error());
}

std::string SentText(const std::string& what, const v1::StreamStatus& before,
                     const v1::StreamStatus& after) {
  return std::format("Sent {} to {}, with {}. It has {} and its state is {}.", what, after.name(),
                     Counted(after.alarms() - before.alarms(), "new alarm"),
                     Counted(after.rows(), "row"), StateText(after));
}

std::string StateText(const v1::StreamStatus& status) {
  std::string state = absl::AsciiStrToUpper(Words(v1::State_Name(status.state()), "STATE_"));
  if (status.state() == v1::STATE_WARMING_UP) {
    state += std::format(" ({:.0f}%)", 100 * status.warmup_progress());
  }
  if (status.state() == v1::STATE_STALE && status.feed().phase() == v1::FeedStatus::PHASE_HISTORY) {
    state += " (history)";
  }
  return state;
}

}  // namespace lockstep::cli
