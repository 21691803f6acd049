#include "service/migrate/migrate.h"

#include <algorithm>
#include <cmath>
#include <string>

#include "service/migrate/parts.h"

namespace lockstep {
namespace {

// The version of a monitor or a stream whose items have no names.
constexpr uint32_t kPositional = 1;

void Gaps(Positional& old) {
  old.Optional("last").Values("gaps_seen recent_gaps patience");
  old.List("pauses", {8, "start length"});
}

void Ticks(Positional& old) {
  old.Optional("newest", {8, "time arrival"}).Values("late_ticks").List("starts");
  for (size_t i = 0; old.fields_left() > 0; ++i)
    old.Structs("cells-" + std::to_string(i), {8, "time value"});
}

void Feed(Positional& old) {
  old.Values("created restarted").Optional("last_arrival");
  old.Part("row_times", Gaps).Part("deliveries", Gaps);
  old.Optional("anchor", {8, "time arrival arrivals_since"}).Values("live");
}

}  // namespace

void Migrate(v1::SavedMonitor& saved) {
  if (saved.state().version() != kPositional) return;
  const OldStream stream = {static_cast<size_t>(saved.config().channels_size()),
                            saved.config().settings().baseline() == v1::BASELINE_LEARN};
  Positional::Convert(*saved.mutable_state(), [&](Positional& old) {
    old.SetVersion(2);
    old.Values("every_rows relearn_rows").Part("timeline", [](Positional& timeline) {
      timeline.Values("rows spacing_seconds step_seconds gaps_in_a_row").List("times");
    });
    old.Part("baseline", [&](Positional& part) { MigrateBaseline(part, stream); });
    old.Part("detectors", [&](Positional& part) { MigrateDetectors(part, stream); });
    old.Part("alarms", [&](Positional& part) { MigrateAlarms(part, stream); });
    old.Put<float>("rarity", {0}).Group("calibration", [](Positional& /*empty*/) {});
  });
}

void MigrateStream(v1::SavedPart& state) {
  if (state.version() != kPositional) return;
  Positional::Convert(state, [](Positional& old) {
    old.SetVersion(2);
    old.Values("id layout").List("past_widths").Part("ticks", Ticks).Part("feed", Feed);
    old.Part("latest_rows", [](Positional& rows) { rows.Values("rows has_times values times"); });
  });
}

void Migrate(v1::AlarmRows& rows) {
  if (!rows.rows().empty() || rows.channels().empty()) return;
  for (int i = 0; i < rows.channels(0).values_size(); ++i) rows.add_rows(rows.first_row() + i);
  for (const v1::ChannelValues& channel : rows.channels()) {
    v1::Series& series = *rows.add_series();
    series.set_name(channel.name());
    const auto first =
        std::ranges::find_if(channel.values(), [](double x) { return std::isfinite(x); });
    if (first != channel.values().end()) series.set_level(*first);
    for (const double value : channel.values())
      series.add_values(static_cast<float>(value - series.level()));
  }
}

}  // namespace lockstep
