#include "service/detect/window_sums.h"

#include <algorithm>
#include <functional>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "service/detect/window_sums.cc"
#include <hwy/foreach_target.h>

#include "service/stats/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace lockstep::HWY_NAMESPACE {

HWY_INLINE Vec Absent(Vec value) { return hn::IfThenZeroElse(Present(value), All(1)); }

// Returns whether any channel has come or gone since the `last` row.
bool AddValues(const float* row, const WindowSums::Window& last, float* sums) {
  Vec changes = All(0);
  for (size_t i = 0; i < last.size; i += kStep) {
    const Vec value = Get(row + i);
    Put(Get(last.sums + i) + Where(Present(value), value), sums + i);
    changes =
        hn::Or(changes, Absent(value) - (Get(last.absences + i) - Get(last.earlier_absences + i)));
  }
  return !hn::AllTrue(kFloat, changes == All(0));
}

void AddAbsences(const float* row, size_t size, const float* before, float* after) {
  for (size_t i = 0; i < size; i += kStep) Put(Get(before + i) + Absent(Get(row + i)), after + i);
}

HWY_INLINE Vec SumAt(const WindowSums::Window& window, size_t i) {
  return Get(window.sums + i) - Get(window.earlier_sums + i);
}

HWY_INLINE Vec CountAt(const WindowSums::Window& window, size_t i) {
  return All(window.length) - (Get(window.absences + i) - Get(window.earlier_absences + i));
}

void StandardiseWindow(const WindowSums::Window& window, float* scores) {
  for (size_t i = 0; i < window.size; i += kStep) {
    const Vec count = CountAt(window, i);
    Put(hn::IfThenElse(count > All(0), SumAt(window, i) * InverseRoot(count), All(kMissing)),
        scores + i);
  }
}

template <bool kSteady>
HWY_INLINE void PutExcesses(WindowSums::Window window, const float* precisions,
                            const WindowSums::Cuts& cuts, float* excesses) {
  // Where each channel has all of its rows or none, the cuts are scaled up in place of dividing
  // every square.
  const float scale = kSteady ? window.length : 1;
  const Vec cut[] = {All(cuts[0] * scale), All(cuts[1] * scale), All(cuts[2] * scale)};
  Vec excess[] = {All(0), All(0), All(0)};
#pragma GCC unroll 1
  for (size_t i = 0; i < window.size; i += kStep) {
    const Vec sum = SumAt(window, i);
    Vec precision = Get(precisions + i);
    if constexpr (!kSteady) precision *= Inverse(hn::Max(CountAt(window, i), All(1)));
    // Multiply-adds use ports that sums and maxima leave idle.
#pragma GCC unroll 3
    for (size_t c = 0; c < 3; ++c)
      excess[c] += hn::Max(hn::MulSub(sum * sum, precision, cut[c]), All(0));
  }
  const Vec half = All(0.5F / scale);
  PutTotals(excess[0] * half, excess[1] * half, excess[2] * half, half, excesses);
}

void SumWindowExcesses(const WindowSums& sums, std::span<const uint32_t> lengths,
                       const float* const* precisions, const WindowSums::Cuts& cuts,
                       WindowSums::Cuts* excesses) {
  for (size_t i = 0; i < lengths.size(); ++i) {
    const WindowSums::Window window = sums.Latest(lengths[i]);
    if (sums.IsSteady(lengths[i])) {
      PutExcesses<true>(window, precisions[i], cuts, excesses[i].data());
    } else {
      PutExcesses<false>(window, precisions[i], cuts, excesses[i].data());
    }
  }
}

}  // namespace lockstep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lockstep {
namespace {

// Running totals return to 0 this often, so that floats keep their digits.
constexpr uint64_t kRebaseEvery = 1024;

}  // namespace

HWY_EXPORT(AddValues);
HWY_EXPORT(AddAbsences);
HWY_EXPORT(StandardiseWindow);
HWY_EXPORT(SumWindowExcesses);

WindowSums::WindowSums(size_t channels, size_t longest)
    : channels_(channels), sums_(longest + 1, channels, 0), absences_(sums_) {
  for (size_t age = 0; age < absences_.rows(); ++age) {
    std::fill_n(absences_[age], absences_.width(), -static_cast<float>(age));
  }
}

void WindowSums::Add(const float* row) {
  if (++rows_ % kRebaseEvery == 0) Rebase();
  const Window last = Latest(1);
  const bool changed = HWY_DYNAMIC_DISPATCH(AddValues)(row, last, sums_.Advance());
  steady_rows_ = changed ? 0 : steady_rows_ + 1;
  // After enough steady rows, one more would change no count.
  if (steady_rows_ < absences_.rows()) {
    float* absences = absences_.Advance();
    HWY_DYNAMIC_DISPATCH(AddAbsences)(row, sums_.width(), absences_[1], absences);
  }
}

void WindowSums::Forget(uint32_t channel) {
  sums_.Fill(channel, 0);
  for (size_t age = 0; age < absences_.rows(); ++age) {
    absences_[age][channel] = -static_cast<float>(age);
  }
  steady_rows_ = 0;
}

void WindowSums::Standardise(size_t length, float* scores) const {
  HWY_DYNAMIC_DISPATCH(StandardiseWindow)(Latest(length), scores);
}

void WindowSums::SumExcesses(std::span<const uint32_t> lengths, const float* const* precisions,
                             const Cuts& cuts, Cuts* excesses) const {
  HWY_DYNAMIC_DISPATCH(SumWindowExcesses)(*this, lengths, precisions, cuts, excesses);
}

void WindowSums::Rebase() {
  for (RowRing* totals : {&sums_, &absences_}) {
    for (size_t age = totals->rows(); age-- > 0;) {
      float* row = (*totals)[age];
      std::transform(row, row + totals->width(), (*totals)[0], row, std::minus());
    }
  }
}

void WindowSums::Persist(Archive& archive) {
  archive.Version("window sums", 1);
  archive("rows", rows_)("complete_rows", steady_rows_)("sums", sums_)("absences", absences_);
  if (archive.map() == nullptr) return;
  for (uint32_t channel = 0; channel < channels_; ++channel) {
    if (archive.map()->sources[channel] == ChannelMap::kNone) Forget(channel);
  }
}

}  // namespace lockstep
#endif
