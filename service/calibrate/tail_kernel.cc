#include "service/calibrate/tail_kernel.h"

#include <bit>
#include <numbers>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "service/calibrate/tail_kernel.cc"
#include <hwy/foreach_target.h>

// Highway's own headers follow foreach_target.h.
#include <hwy/cache_control.h>
#include <hwy/contrib/math/math-inl.h>

#include "service/stats/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace lockstep::HWY_NAMESPACE {

// An excursion is one peak, however long. It ends when a whole stretch stays under this share of
// its top.
constexpr float kClusterEnd = 0.7F;

// A young column fits one peak for so many stretches, which keeps the fit to the tail.
constexpr float kStretchesPerPeak = 6;
constexpr float kFewestFitted = 3;
constexpr size_t kBlocksAhead = 4;
constexpr int kMantissaBits = 23;

void RaiseHighest(const float* row, float sign, std::span<float> highest, const float* gates,
                  std::vector<uint32_t>& notable) {
  for (size_t i = 0; i < highest.size(); i += kStep) {
    const Vec value = Get(row + i) * All(sign);
    const Vec before = Get(&highest[i]);
    Put(hn::IfThenElse(Present(value), hn::Max(before, hn::Max(value, All(0))), before),
        &highest[i]);
    for (uint32_t bits = BitsOf(value > Get(gates + i)); HWY_UNLIKELY(bits != 0); bits &= bits - 1)
      notable.push_back(i + std::countr_zero(bits));
  }
}

// Sorts `entering` into the slots, and returns what that pushes out.
template <size_t kSlots>
HWY_INLINE Vec Insert(std::array<Lanes, kSlots>& slots, size_t lane, Vec entering) {
  for (Lanes& slot : slots) {
    const Vec peak = Get(&slot[lane]);
    Put(hn::Max(peak, entering), &slot[lane]);
    entering = hn::Min(peak, entering);
  }
  return entering;
}

HWY_INLINE void Merge(Tail<Lanes>& block, WaitingPeaks& waiting, size_t lane) {
  for (Lanes& slot : waiting) {
    if (hn::AllFalse(kFloat, Get(&slot[lane]) > All(0))) return;
    Insert(block.peaks, lane, Get(&slot[lane]));
    Put(All(0), &slot[lane]);
  }
}

void MergePeaks(std::span<Tail<Lanes>> blocks, WaitingPeaks* waiting) {
  for (size_t i = 0; i < blocks.size() * kLanes; i += kStep)
    Merge(blocks[i / kLanes], waiting[i / kLanes], i % kLanes);
}

void EndStretches(std::span<Tail<Lanes>> blocks, WaitingPeaks* waiting, float* highest,
                  float longest) {
  for (size_t i = 0; i < blocks.size() * kLanes; i += kStep) {
    Tail<Lanes>& block = blocks[i / kLanes];
    // Blocks are too far apart for the processor to guess the next.
    const Tail<Lanes>& ahead = blocks[std::min(i / kLanes + kBlocksAhead, blocks.size() - 1)];
    for (const Lanes* line :
         {&ahead.peaks.back(), &ahead.cluster, &ahead.cluster_stretches, &ahead.stretches})
      hwy::Prefetch(line);
    const size_t lane = i % kLanes;
    const Vec top = Get(highest + i);
    const Mask seen = top >= All(0);
    Put(All(-1), highest + i);
    AddTo(Where(seen, All(1)), &block.stretches[lane]);
    const Vec cluster = Get(&block.cluster[lane]);
    const Vec lasted = Get(&block.cluster_stretches[lane]) + Where(seen, All(1));
    const Mask endless = lasted > Get(&block.stretches[lane]) * All(longest);
    const Mask ended = hn::And(seen, hn::Or(top < cluster * All(kClusterEnd), endless));
    Put(hn::IfThenZeroElse(ended, lasted), &block.cluster_stretches[lane]);
    Put(hn::IfThenElse(ended, top, hn::Max(top, cluster)), &block.cluster[lane]);
    const Mask enters = hn::And(ended, cluster > Get(&block.peaks.back()[lane]));
    const Vec pushed_out = Insert(waiting[i / kLanes], lane, Where(enters, cluster));
    if (HWY_LIKELY(hn::AllFalse(kFloat, pushed_out > All(0)))) continue;
    Merge(block, waiting[i / kLanes], lane);
    Insert(block.peaks, lane, pushed_out);
  }
}

// Under the fitted tail, peaks that shrink by `fade` are those of a shorter history.
HWY_INLINE void Fade(Tail<Lanes>& block, size_t lane, const TailLaw& law, bool sizes, Vec fade) {
  const Vec to_score = Get(&block.to_score[lane]);
  const Vec to_square = All(1) / to_score;
  for (Lanes& slot : block.peaks) {
    const Vec peak = Get(&slot[lane]);
    const Vec score = sizes ? peak * peak * to_score : peak;
    const Vec faded = hn::Max((score + All(law.offset)) * fade - All(law.offset), All(0));
    Put(hn::Min(sizes ? hn::Sqrt(faded * to_square) : faded, peak), &slot[lane]);
  }
}

HWY_INLINE void FitLanes(Tail<Lanes>& block, size_t lane, const TailLaw& law, bool sizes) {
  const Vec to_score = Get(&block.to_score[lane]);
  const Vec seen = Get(&block.stretches[lane]);
  const Vec stretches = hn::Min(seen, All(law.memory));
  const Vec wanted = hn::Clamp(hn::Floor(stretches * All(1 / kStretchesPerPeak)),
                               All(kFewestFitted), All(kKeptPeaks - 1));
  const Vec middle = hn::Floor(wanted * All(0.5F));
  // The sum of logarithms is that of a product, whose powers of two are counted apart.
  const hn::RebindToSigned<FloatTag> ints;
  const auto one = hn::BitCast(ints, All(1));
  auto powers = hn::Zero(ints);
  Vec product = All(1);
  Vec base_score = All(0);
  Vec middle_score = All(0);
  Vec count = All(0);
  Vec place = All(0);
  const auto last = static_cast<size_t>(Highest(wanted));
  for (size_t rank = 0; rank <= last; ++rank, place += All(1)) {
    const Vec peak = Get(&block.peaks[rank][lane]);
    const Vec score = hn::Min(sizes ? peak * peak * to_score : peak, All(kLargestScore));
    const auto bits =
        hn::BitCast(ints, hn::IfThenElse(place < wanted, score + All(law.offset), All(1)));
    const auto power = hn::ShiftRight<kMantissaBits>(bits - one);
    powers += power;
    product *= hn::BitCast(kFloat, bits - hn::ShiftLeft<kMantissaBits>(power));
    count += Where(hn::And(wanted > place, peak > All(0)), All(1));
    base_score = hn::IfThenElse(place == wanted, score, base_score);
    middle_score = hn::IfThenElse(place == middle, score, middle_score);
  }
  const Vec sum = hn::MulAdd(hn::ConvertTo(kFloat, powers), All(std::numbers::ln2_v<float>),
                             hn::Log(kFloat, product));
  const Vec base = hn::Log(kFloat, base_score + All(law.offset));
  const Vec excess = hn::Max(sum - wanted * base, All(0)) + All(kPriorPeaks * law.scale);
  // A column that is mostly still has fewer peaks than that, and its zeros say little of its tail.
  const Vec fitted = hn::Min(wanted, count + All(kFewestFitted - 1));
  const Vec rows = hn::Max(stretches, All(1)) * All(kStretchRows);
  Put(base, &block.base[lane]);
  Put(excess, &block.excess[lane]);
  Put(fitted, &block.fitted[lane]);
  Put(middle_score + All(sizes ? kNormalTailNats : 0) -
          hn::Log(kFloat, rows / (middle + All(0.5F))),
      &block.surplus[lane]);
  Put(stretches, &block.stretches[lane]);
  if (hn::AllFalse(kFloat, seen > stretches)) return;
  Fade(
      block, lane, law, sizes,
      hn::Exp(kFloat, (stretches - seen) / All(law.memory) * excess / (fitted + All(kPriorPeaks))));
}

// The inverse of Tails::Surprise.
HWY_INLINE Vec ScoreAt(const Tail<Lanes>& block, size_t lane, const TailLaw& law, float surprise) {
  const Vec fitted = Get(&block.fitted[lane]);
  const Vec rows = hn::Max(Get(&block.stretches[lane]), All(1)) * All(kStretchRows);
  const Vec further = hn::Max(All(surprise) - hn::Log(kFloat, rows / (fitted + All(1))), All(0));
  const auto shown = [&](Vec nats) HWY_ATTR {
    return Get(&block.excess[lane]) *
           (hn::Exp(kFloat, nats / (fitted + All(kPriorPeaks))) - All(1));
  };
  const Vec beyond =
      hn::Clamp(further * All(law.scale), shown(further - All(law.doubt)), shown(further));
  return hn::Exp(kFloat, hn::Min(Get(&block.base[lane]) + beyond, All(std::log(kLargestScore)))) -
         All(law.offset);
}

void FitTails(std::span<Tail<Lanes>> blocks, WaitingPeaks* waiting, const TailLaw& law,
              Variances variances, float floor, bool fitted_only, float* gates) {
  const bool sizes = variances.first != nullptr;
  for (size_t i = 0; i < blocks.size() * kLanes; i += kStep) {
    Tail<Lanes>& block = blocks[i / kLanes];
    const size_t lane = i % kLanes;
    const Vec to_score =
        sizes ? All(0.5F) / Get(variances.first + i / kLanes * variances.stride + lane) : All(1);
    Put(to_score, &block.to_score[lane]);
    Merge(block, waiting[i / kLanes], lane);
    FitLanes(block, lane, law, sizes);
    Vec gate = All(std::max(floor - (sizes ? kNormalTailNats : 0), 0.F));
    if (fitted_only) gate = hn::Max(gate, ScoreAt(block, lane, law, floor));
    Put(sizes ? hn::Sqrt(gate / to_score) : gate, gates + i);
  }
}

}  // namespace lockstep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lockstep {

HWY_EXPORT(RaiseHighest);
HWY_EXPORT(EndStretches);
HWY_EXPORT(MergePeaks);
HWY_EXPORT(FitTails);

void RaiseHighest(const float* row, float sign, std::span<float> highest, const float* gates,
                  std::vector<uint32_t>& notable) {
  HWY_DYNAMIC_DISPATCH(RaiseHighest)(row, sign, highest, gates, notable);
}

void EndStretches(std::span<Tail<Lanes>> blocks, WaitingPeaks* waiting, float* highest,
                  float longest) {
  HWY_DYNAMIC_DISPATCH(EndStretches)(blocks, waiting, highest, longest);
}

void MergePeaks(std::span<Tail<Lanes>> blocks, WaitingPeaks* waiting) {
  HWY_DYNAMIC_DISPATCH(MergePeaks)(blocks, waiting);
}

void FitTails(std::span<Tail<Lanes>> blocks, WaitingPeaks* waiting, const TailLaw& law,
              Variances variances, float floor, bool fitted_only, float* gates) {
  HWY_DYNAMIC_DISPATCH(FitTails)(blocks, waiting, law, variances, floor, fitted_only, gates);
}

}  // namespace lockstep
#endif
