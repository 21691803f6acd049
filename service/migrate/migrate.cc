// The layouts here are those that were released, so they never follow a change to the code.
#include "service/migrate/migrate.h"

#include <absl/strings/str_replace.h>

#include <span>
#include <string>
#include <vector>

#include "service/migrate/positional.h"

namespace lockstep {
namespace {

// The version of a monitor or a stream whose items have no names.
constexpr uint32_t kPositional = 1;

std::string Within(const std::string& outer, const std::string& fields) {
  return absl::StrReplaceAll(" " + fields, {{" ", " " + outer + "."}});
}

const std::string kSums = Within("sums",
                                 "products*15 size swing swing_squared size_swing above*7 below*7 "
                                 "rows moves move_size runs");
const StructLayout kModelBlock = {
    64, Within("memory", "previous run lag fast slow swing reach staleness") +
            Within("range", "mean variance error_variance rows") +
            Within("forecast",
                   "slopes*4 spread_base spread_gain carry persistence dither repeat_surprise") +
            " hidden" + Within("ranks", "centre slopes_above*7 slopes_below*7") + kSums};
const StructLayout kMember = {4, "channel sign"};
const StructLayout kInterval = {4, "begin end"};

void Ring(Positional& old) { old.Values("newest values"); }

void Cycle(Positional& old) {
  old.Values("knots knot finished_knot shapes")
      .Structs("channels", {4,
                            "level knots_seen latest typical_error seen_mean shape_mean "
                            "seen_square shape_square product judged"})
      .Values("removed sums counts finished");
}

void Cycles(Positional& old) {
  old.Values("rows last_seconds step_seconds").Part("finder", [](Positional& finder) {
    finder.Values("rows_per_value gathered sum next_look").List("series");
  });
  old.Parts("cycles", old.TakeNumber(),
            [](Positional& timed) { timed.Values("clock period start").Part("cycle", Cycle); });
}

void LearnedChannels(Positional& old) {
  old.Part("cycles", Cycles).Part("values", Ring).Part("forecasts", Ring);
  old.Values("rows has_gaps gap_rows origins gains")
      .Structs("stats", {8, kSums + " age"})
      .Values("learning")
      .Structs("held_rows", {4, "rows level error error_size"})
      .Structs("blocks", kModelBlock)
      .List("held_channels")
      .List("starting", {8, "channel start.seen start.moves start.values*16"})
      .Values("refit_rows young");
}

void Factors(Positional& old) {
  const std::string count = old.TakeField();
  old.Add("count", count);
  // Without factors the history is not read, and the first version kept it all the same.
  const bool has_factors = count.find_first_not_of('\0') != std::string::npos;
  old.Values("rows scored next_fit variances").Part(has_factors ? "own" : "unused", Ring);
  old.Structs("channels", {4, "covariances*4 rows"})
      .Structs("blocks", {64, "axes*4 recent_variance usual_variance products*4 rows"});
}

void Baseline(Positional& old) {
  old.Part("transforms",
           [](Positional& steps) { steps.Values("rows first_time previous previous_clocks"); });
  old.Part("residuals", Ring).Values("unusable_values");
  if (old.parts_left() == 0) return;
  old.Part("channels", LearnedChannels).Part("factors", Factors);
  old.Part("errors", Ring).Part("levels", Ring).Part("repeats", Ring);
}

void RegionSums(Positional& old) {
  old.Structs("blocks", {64, "evidence*2 prior precision"})
      .Structs("usual", {64, "correlation rows"})
      .Values("steady_rows was_complete");
}

void IntervalSums(Positional& old) { RegionSums(old.List("intervals", kInterval)); }

void Scattered(Positional& old) {
  old.Values("has_usual usual");
  // The first version searched in another way, so its evidence starts afresh.
  if (old.old_version() < 2) return;
  old.Values("rows stale best_score best_rows signs row_sums").List("best", kMember);
  old.Part("history", Ring).Part("columns", Ring);
  old.Part("factors", [](Positional& factors) { factors.Values("gram row_squares starts"); });
}

void Pile(Positional& old) {
  const StructLayout evidence = {8, "total usual_surprise steps"};
  old.Values("rows").Structs("moving", evidence).Structs("still", evidence);
  old.Structs("still_bins", kInterval).Values("pooled_counts pooled_rows pooled_values");
}

void Shift(Positional& old) {
  old.Values("lived").Part("sums", [](Positional& sums) {
    sums.Values("rows complete_rows").Part("sums", Ring).Part("absences", Ring);
  });
  old.Parts("variances", old.parts_left(),
            [](Positional& variance) { variance.Values("shown precisions"); });
}

void ChannelCusum(Positional& old) { old.Values("totals"); }

struct OldDetector {
  std::string_view name;
  void (*read)(Positional&);
  bool only_if_learned = false;
};

std::vector<OldDetector> DetectorsInOrder(bool learned) {
  std::vector<OldDetector> all = {{"local-sum", IntervalSums},
                                  {"local-sum-4", IntervalSums},
                                  {"local-sum-32", IntervalSums},
                                  {"hidden-sum", IntervalSums, true},
                                  {"set-sum", RegionSums},
                                  {"box-sum", RegionSums},
                                  {"scattered", Scattered},
                                  {"pile", Pile},
                                  {"jump", Shift},
                                  {"shift", Shift},
                                  {"hidden-shift", Shift, true},
                                  {"drift", Shift},
                                  {"range", Shift, true},
                                  {"noisy", ChannelCusum},
                                  {"calm", ChannelCusum},
                                  {"breakaway", ChannelCusum, true},
                                  {"stuck", ChannelCusum, true}};
  std::erase_if(all, [&](const OldDetector& one) { return one.only_if_learned && !learned; });
  return all;
}

void Threshold(Positional& old) {
  old.Values("gaussian fitted_every looks_gaussian wary value least");
  old.Part("peaks", [](Positional& peaks) {
    const StructLayout peak = {4, "score in_alarm"};
    peaks.Values("scores").Structs("next", peak).Structs("waiting", peak);
    peaks.Values("is_waiting obsolete").List("peaks", peak);
  });
}

void Bank(Positional& old, bool learned) {
  old.Values("rows every shapes has_factors");
  // By the view and the rows in a block.
  old.Values("sums-0-4 counts-0-4 sums-0-32 counts-0-32");
  if (learned) old.Values("sums-1-4 counts-1-4 sums-3-4 counts-3-4");
  for (const OldDetector& detector : DetectorsInOrder(learned)) {
    old.Group(detector.name, [&](Positional& slot) {
      slot.Part("detector", detector.read).Part("threshold", Threshold);
      slot.Values("score muting mute");
    });
  }
}

void ChangeEstimate(Positional& old) {
  old.Values("pattern scope onset strength correlation usual_correlation")
      .List("channels",
            {4, "channel score weight - values.observed*2 values.expected*2 values.cycles*2"});
}

void Track(Positional& old, std::span<const OldDetector> detectors) {
  const uint64_t index = old.TakeNumber();
  old.Add("detector", std::string(index < detectors.size() ? detectors[index].name : ""));
  old.Values("view").Structs("shape", {4, "pattern centre reach"});
  old.Part("estimate", ChangeEstimate).Values("first_row next_review");
  old.Structs("recovery", {4, "raises least_size peak_size size doubt quiet_rows"});
  old.Values("sums weights scores").List("seed", kMember).List("members", kMember);
}

void Alarms(Positional& old, bool learned) {
  old.Values("episodes_begun opened revision owners");
  old.Parts("episodes", old.TakeNumber(), [&](Positional& episode) {
    episode.Values("key first_row observed_rows alarm told_detectors told_row");
    episode.Parts("tracks", episode.TakeNumber(),
                  [&](Positional& track) { Track(track, DetectorsInOrder(learned)); });
    episode.Parts("past", episode.TakeNumber(), ChangeEstimate).List("told_channels");
  });
}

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
  const bool learned = saved.config().settings().baseline() == v1::BASELINE_LEARN;
  Positional::Convert(*saved.mutable_state(), [&](Positional& old) {
    old.SetVersion(2);
    old.Values("every_rows relearn_rows").Part("timeline", [](Positional& timeline) {
      timeline.Values("rows spacing_seconds step_seconds gaps_in_a_row").List("times");
    });
    old.Part("baseline", Baseline);
    old.Part("detectors", [&](Positional& bank) { Bank(bank, learned); });
    old.Part("alarms", [&](Positional& alarms) { Alarms(alarms, learned); });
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

}  // namespace lockstep
