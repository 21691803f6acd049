#include <string>
#include <vector>

#include "service/migrate/parts.h"

namespace lockstep {
namespace {

void RegionSums(Positional& old) {
  old.Structs("blocks", {64, "evidence*2 prior precision"})
      .Structs("usual", {64, "correlation rows"})
      .Values("steady_rows was_complete");
}

void IntervalSums(Positional& old) { RegionSums(old.List("intervals", {4, "begin end"})); }

void Shift(Positional& old) {
  old.Values("lived").Part("sums", [](Positional& sums) {
    sums.Values("rows complete_rows").Part("sums", MigrateRing).Part("absences", MigrateRing);
  });
  old.Parts("variances", old.parts_left(),
            [](Positional& variance) { variance.Values("shown precisions"); });
}

struct OldDetector {
  std::string_view name;
  void (*read)(Positional&) = nullptr;  // null if it starts afresh, or has gone
  bool only_if_learned = false;
};

std::vector<OldDetector> DetectorsInOrder(bool learned) {
  std::vector<OldDetector> all = {{"local-sum", IntervalSums},
                                  {"local-sum-4"},
                                  {"local-sum-32"},
                                  {"hidden-sum", IntervalSums, true},
                                  {"set-sum", RegionSums},
                                  {"box-sum", RegionSums},
                                  {"scattered"},
                                  {"pile"},
                                  {"jump"},
                                  {"shift", Shift},
                                  {"hidden-shift", Shift, true},
                                  {"drift", Shift},
                                  {"range", nullptr, true},
                                  {"noisy"},
                                  {"calm"},
                                  {"breakaway", nullptr, true},
                                  {"stuck", nullptr, true}};
  std::erase_if(all, [&](const OldDetector& one) { return one.only_if_learned && !learned; });
  return all;
}

const StructLayout kMember = {4, "channel sign"};
const StructLayout kNamed = {4, "channel score weight -*7"};

void ChangeEstimate(Positional& old) {
  old.Values("pattern scope onset strength")
      .SkipFields(1)
      .Values("usual_correlation")
      .List("channels", kNamed);
}

void Track(Positional& old, const OldStream& stream) {
  const std::vector<OldDetector> detectors = DetectorsInOrder(stream.learned);
  const uint64_t index = old.TakeNumber();
  old.Add("detector", std::string(index < detectors.size() ? detectors[index].name : ""));
  // The views of plain errors and levels, 2 and 3, have gone. The repeats' was 4.
  const uint64_t view = old.TakeNumber();
  old.Put<uint32_t>("view", {view == 4 ? 2U : view == 1 ? 1U : 0U});
  old.Structs("shape", {4, "pattern centre reach"}).Values("first_row next_review");
  std::string usual_correlation;
  old.Part("estimate", [&](Positional& estimate) {
    ChangeEstimate(estimate);
    usual_correlation = estimate.Named("usual_correlation").value();
  });
  old.Add("usual_correlation", usual_correlation);
  old.Structs("recovery", {4, "raises least_size peak_size size doubt quiet_rows"});
  old.Values("sums weights scores").List("seed", kMember).List("members", kMember);
  old.Put<float>("score", {0})
      .Put<uint64_t>("earliest", {0})
      .Put("usual_loadings", std::vector<float>(Padded(stream.channels)));
}

// It works out its rarity and its channels' figures again on the next row.
void Episode(Positional& old, const OldStream& stream) {
  old.Values("key first_row observed_rows alarm told_detectors told_row");
  old.Parts("tracks", old.TakeNumber(), [&](Positional& track) { Track(track, stream); });
  old.Parts("past", old.TakeNumber(), ChangeEstimate).List("told_channels");
  for (const char* name :
       {"most_departed", "grown_row", "evident_row", "paged_row", "paged_channels"})
    old.Put<uint64_t>(name, {0});
  old.Put<float>("surprise", {0}).Put<double>("paged_rarity", {0}).Add("changes");
  old.Group("departed", [](Positional& none) {
    none.Put<int32_t>("pattern", {v1::PATTERN_SHIFT}).Put<int32_t>("scope", {v1::SCOPE_SPECIFIC});
    none.Put<uint64_t>("onset", {0}).Put<float>("strength", {0}).Add("channels");
  });
}

}  // namespace

void MigrateDetectors(Positional& old, const OldStream& stream) {
  old.Values("rows").SkipFields(2).Values("has_factors");
  // By the view and the rows in a block.
  old.Values("sums-0-4 counts-0-4 sums-0-32 counts-0-32");
  for (const OldDetector& detector : DetectorsInOrder(stream.learned)) {
    // Each was followed by its threshold.
    (detector.read != nullptr ? old.Part(detector.name, detector.read) : old.SkipParts(1))
        .SkipParts(1);
  }
}

void MigrateAlarms(Positional& old, const OldStream& stream) {
  old.Values("episodes_begun opened revision owners");
  old.Put("free_since", std::vector<uint64_t>(stream.channels)).Add("former");
  old.Parts("episodes", old.TakeNumber(), [&](Positional& episode) { Episode(episode, stream); });
}

}  // namespace lockstep
