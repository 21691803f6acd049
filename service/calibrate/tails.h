// How rare a piece of evidence is, by the highest peaks that its own column has had.
//
// Peaks over threshold. With y = log(score + offset), the highest peaks' y is taken to have an
// exponential tail, which is a Pareto tail of the score. The predictive form allows for the fit's
// own error. docs/methods.md has the formulas.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "service/base/archive.h"

namespace lockstep {

// Rows are cut into stretches of this many, and each gives at most one peak.
inline constexpr size_t kStretchRows = 16;
inline constexpr size_t kKeptPeaks = 32;

// What is believed of a kind of evidence before its peaks are seen.
struct TailLaw {
  // Scores far below it have an exponential tail, and those far above it a power law.
  float offset;
  // The mean excess of y in the heaviest tail that still counts as noise. Peaks beyond that are
  // likely to be real events, and may raise the surprise by up to `doubt` nats.
  float scale;
  float doubt = 0;
  // In stretches. At a row a minute, this sees a weekly habit three times.
  float memory = 2048;
};

template <typename T>
struct Tail {
  std::array<T, kKeptPeaks> peaks;  // highest first
  T cluster;                        // the top of the excursion that is going on
  T cluster_stretches;              // that it has lasted
  T stretches;                      // that had a value
  // The last fit: `fitted` peaks pass `base`, by `excess` in all.
  T to_score;
  T base;
  T excess;
  T fitted;
  T surplus;  // of the middle one over what Gaussian noise gives, in nats

  LOCKSTEP_FIELDS(Tail, peaks, cluster, cluster_stretches, stretches, to_score, base, excess,
                  fitted, surplus)
};

// New peaks, highest first, that wait for the next fit. A pass over all the others costs far more.
using WaitingPeaks = std::array<Lanes, 3>;

// Each column's variance, kLanes at a time and `stride` floats apart.
struct Variances {
  const float* first = nullptr;
  size_t stride = 0;
};

// A column holds scores in nats, which Gaussian noise passes once in e^score rows, or else sizes,
// which its variance makes into such scores.
class Tails {
 public:
  Tails(size_t columns, const TailLaw& law, bool sizes = false);

  // Takes a padded row, times `sign`. Lists the columns whose surprise may be above the floor.
  void AddRow(const float* row, float sign, std::vector<uint32_t>& notable);
  void Add(size_t column, float value) {
    highest_[column] = std::max({highest_[column], value, 0.F});
  }
  // Call it after every kStretchRows rows.
  void EndStretch();
  // `wildness`, from 0 to 1, is how far the whole stream is known not to be Gaussian.
  void Fit(float wildness, float floor = 0, Variances variances = {});

  // In nats: the column gets this high about once in e^surprise rows. It is the Gaussian figure as
  // far as neither the stream nor the column has shown otherwise, and never more.
  float Surprise(size_t column, float value) const;
  // The same by its peaks alone.
  float Shown(size_t column, float score) const;
  float stretches(size_t column) const {
    return blocks_[column / kLanes].stretches[column % kLanes];
  }
  // Of its middle peak over what Gaussian noise gives, in nats.
  float surplus(size_t column) const { return blocks_[column / kLanes].surplus[column % kLanes]; }

  // The same for its second highest peak, which shows a heavy tail sooner, and an event or two too.
  float TopSurplus(size_t column) const;

  // Counts its present excursion as over.
  void EndCluster(size_t column);
  // Counts it as none.
  void DropCluster(size_t column) {
    blocks_[column / kLanes].cluster[column % kLanes] = highest_[column] = 0;
  }
  void Restart(size_t column);

  // For a column to each channel.
  void Persist(Archive& archive);
  // For one that has a name.
  void PersistColumn(Archive& archive, std::string_view name, size_t column);

 private:
  TailLaw law_;
  bool sizes_;
  float wildness_ = 0;
  Floats highest_;  // in this stretch; negative until it has a value
  Floats gates_;    // below which a value is under the floor
  std::vector<Tail<Lanes>> blocks_;
  std::vector<WaitingPeaks> waiting_;
};

}  // namespace lockstep
