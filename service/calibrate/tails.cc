#include "service/calibrate/tails.h"

#include <cmath>
#include <string>
#include <utility>

#include "service/calibrate/tail_kernel.h"

namespace lockstep {
namespace {

// A column's own peaks count against Gaussian theory from so many standard errors, and overrule it
// at twice as many.
constexpr float kOddPeaks = 2;
// Where peaks are all that there is to judge by, an excursion that never rests must still give
// some. It is cut at this share of its column's life.
constexpr float kLongestCluster = 0.25F;

// A stream may judge rows before its columns have any peaks, as after an upgrade. Only gross
// evidence counts then.
float Trust(float stretches) { return (stretches + 0.5F) / (stretches + 2.5F); }

// That of the peak which the fitted ones pass.
float BaseSurprise(const Tail<Lanes>& block, size_t lane) {
  return std::log(std::max(block.stretches[lane], 1.F) * kStretchRows / (block.fitted[lane] + 1));
}

}  // namespace

Tails::Tails(size_t columns, const TailLaw& law, bool sizes)
    : law_(law),
      sizes_(sizes),
      highest_(Padded(columns), -1),
      gates_(highest_.size()),
      blocks_(highest_.size() / kLanes),
      waiting_(blocks_.size()) {}

void Tails::AddRow(const float* row, float sign, std::vector<uint32_t>& notable) {
  notable.clear();
  RaiseHighest(row, sign, highest_, gates_.data(), notable);
}

void Tails::EndStretch() {
  EndStretches(blocks_, waiting_.data(), highest_.data(), wildness_ == 1 ? kLongestCluster : 1);
}

void Tails::Fit(float wildness, float floor, Variances variances) {
  wildness_ = wildness;
  FitTails(blocks_, waiting_.data(), law_, variances, floor, wildness == 1, gates_.data());
}

float Tails::Shown(size_t column, float score) const {
  const Tail<Lanes>& block = blocks_[column / kLanes];
  const size_t lane = column % kLanes;
  const float past = std::log(score + law_.offset) - block.base[lane];
  const float beyond = past / block.excess[lane];
  const float shown =
      (block.fitted[lane] + kPriorPeaks) * (beyond > 0 ? std::log(1 + beyond) : beyond);
  return BaseSurprise(block, lane) + std::clamp(past / law_.scale, shown, shown + law_.doubt);
}

float Tails::Surprise(size_t column, float value) const {
  if (!(value > 0)) return 0;
  const Tail<Lanes>& block = blocks_[column / kLanes];
  const size_t lane = column % kLanes;
  const float score =
      std::min(sizes_ ? value * value * block.to_score[lane] : value, kLargestScore);
  const float gaussian = (score + (sizes_ ? kNormalTailNats : 0)) * Trust(block.stretches[lane]);
  // Sizes that are mostly far below their own spread are as odd as large ones. Scores are often
  // low, because their theory is a bound.
  const float surplus = sizes_ ? std::abs(block.surplus[lane]) : block.surplus[lane];
  const float odd = surplus * std::sqrt(block.fitted[lane] / 2 + 1) / kOddPeaks - 1;
  const float wildness = std::clamp(odd, wildness_, 1.F);
  if (wildness == 0) return gaussian;
  return std::lerp(gaussian, std::clamp(Shown(column, score), 0.F, gaussian), wildness);
}

float Tails::TopSurplus(size_t column) const {
  const Tail<Lanes>& block = blocks_[column / kLanes];
  const size_t lane = column % kLanes;
  const float peak = block.peaks[1][lane];
  return (sizes_ ? peak * peak * block.to_score[lane] + kNormalTailNats : peak) -
         std::log(block.stretches[lane] * kStretchRows / 1.5F);
}

void Tails::EndCluster(size_t column) {
  Tail<Lanes>& block = blocks_[column / kLanes];
  float entering = std::max(std::exchange(block.cluster[column % kLanes], 0), highest_[column]);
  highest_[column] = std::min(highest_[column], 0.F);
  for (Lanes& peak : block.peaks) {
    if (entering > peak[column % kLanes]) std::swap(entering, peak[column % kLanes]);
  }
}

void Tails::Restart(size_t column) {
  Tail<Lanes>& block = blocks_[column / kLanes];
  for (Lanes& peak : block.peaks) peak[column % kLanes] = 0;
  for (Lanes& peak : waiting_[column / kLanes]) peak[column % kLanes] = 0;
  block.cluster[column % kLanes] = block.cluster_stretches[column % kLanes] = 0;
  block.stretches[column % kLanes] = 0;
  highest_[column] = -1;
}

void Tails::Persist(Archive& archive) {
  archive.Version("tails", 1);
  MergePeaks(blocks_, waiting_.data());
  archive("wildness", wildness_);
  archive.PerChannel("highest", highest_);
  archive.PerChannel("gates", gates_);
  archive.PerLane("blocks", blocks_);
}

void Tails::PersistColumn(Archive& archive, std::string_view name, size_t column) {
  if (!archive.Has(name)) return;
  MergePeaks(blocks_, waiting_.data());
  struct {
    Tails& all;
    size_t column;

    void Persist(Archive& inner) {
      Tail<float> tail = GetLane(all.blocks_[column / kLanes], column % kLanes);
      inner.Version("tail", 1);
      inner("wildness", all.wildness_)("highest", all.highest_[column])("tail", tail);
      SetLane(all.blocks_[column / kLanes], column % kLanes, tail);
    }
  } one{*this, column};
  archive(name, one);
}

}  // namespace lockstep
