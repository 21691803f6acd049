#include <absl/strings/str_replace.h>

#include <algorithm>
#include <span>

#include "service/migrate/parts.h"

namespace lockstep {
namespace {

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

void Factors(Positional& old) {
  const std::string count = old.TakeField();
  old.Add("count", count);
  // Without factors the history is not read, and the first version kept it all the same.
  const bool has_factors = count.find_first_not_of('\0') != std::string::npos;
  old.Values("rows scored next_fit variances").Part(has_factors ? "own" : "unused", MigrateRing);
  old.Structs("channels", {4, "covariances*4 rows"})
      .Structs("blocks", {64, "axes*4 recent_variance usual_variance products*4 rows"});
}

// One field of every channel, or zeros if it is damaged.
std::vector<float> Field(const v1::SavedPart& part, std::string_view name, size_t width) {
  std::vector<float> values(width);
  const auto found = std::ranges::find(part.parts(), name, &v1::SavedPart::name);
  const std::string& bytes = found == part.parts().end() ? part.value() : found->value();
  bytes.copy(reinterpret_cast<char*>(values.data()), width * sizeof(float));
  return values;
}

// The references take over from the model's moving averages and its range.
void AddReferences(Positional& old, size_t width) {
  const auto field = [&](std::string_view name) { return Field(old.Named("blocks"), name, width); };
  const auto variance = [&](std::string_view name) {
    std::vector<float> values = field(name);
    std::ranges::replace_if(values, [](float value) { return !(value > 1e-12F); }, 1e-12F);
    return values;
  };
  const std::vector<float> lag = field("memory.lag");
  const std::vector<float> slow = field("memory.slow");
  const std::vector<float> error = variance("range.error_variance");
  const std::vector<float> range = variance("range.variance");
  // The range's mean includes the cycles, but it is all that an open alarm has left unmoved.
  std::vector<float> far = field("range.mean");
  const std::vector<float> learning = Field(old.Named("learning"), "", width);
  for (size_t i = 0; i < width; ++i) far[i] = learning[i] != 0 ? slow[i] : far[i];
  const std::vector<std::vector<float>> columns = {lag,
                                                   lag,
                                                   lag,
                                                   field("memory.fast"),
                                                   lag,
                                                   slow,
                                                   far,
                                                   far,
                                                   error,
                                                   range,
                                                   range,
                                                   range,
                                                   error,
                                                   std::vector<float>(width, 32),
                                                   field("range.rows")};
  std::vector<float> blocks;
  for (size_t first = 0; first < width; first += kLanes) {
    for (const std::vector<float>& column : columns)
      blocks.append_range(std::span(column).subspan(first, kLanes));
  }
  old.Add("references", Positional::Bytes(blocks),
          {64, "recent*3 quick means*4 variances*4 recent_variance mean_rows variance_rows"});
}

void LearnedChannels(Positional& old, size_t width) {
  old.Part("cycles", Cycles);
  old.Values("rows has_gaps gap_rows origins gains")
      .Structs("stats", {8, kSums + " age"})
      .Values("learning")
      .Structs("held_rows", {4, "rows level error error_size"})
      .Structs("blocks", kModelBlock)
      .List("held_channels")
      .List("starting", {8, "channel start.seen start.moves start.values*16"})
      .Values("refit_rows young");
  AddReferences(old, width);
  // The latest values were kept without their cycles, so they start afresh.
  old.Group("values", [&](Positional& ring) {
    ring.Put<uint64_t>("newest", {0}).Put("values", std::vector(192 * width, kMissing));
  });
  old.Put<uint8_t>("has_shapes", {0}).Add("renewed");
}

}  // namespace

void MigrateBaseline(Positional& old, const OldStream& stream) {
  old.Part("transforms",
           [](Positional& steps) { steps.Values("rows first_time previous previous_clocks"); });
  old.Part("residuals", MigrateRing).Values("unusable_values");
  if (!stream.learned) return;
  old.Part("channels", [&](Positional& part) { LearnedChannels(part, Padded(stream.channels)); });
  old.Part("factors", Factors).SkipParts(2).Part("repeats", MigrateRing);
}

}  // namespace lockstep
