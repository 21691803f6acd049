#include "service/baseline/cycle_kernel.h"

#include <algorithm>
#include <bit>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "service/baseline/cycle_kernel.cc"
#include <hwy/foreach_target.h>

#include "service/stats/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace lockstep::HWY_NAMESPACE {
namespace {

// Memories, in periods.
constexpr float kShapeMemory = 8;
constexpr float kLevelMemory = 2;
constexpr float kJudgingMemory = 4;
// A period holds about this many independent looks at a smooth shape.
constexpr float kLooksPerPeriod = 8;

// The share of variance that a shape must forecast to be removed, and then to stay so.
constexpr float kExplainedToStart = 0.7F;
constexpr float kExplainedToStay = 0.1F;
constexpr float kSignificance = 12;
constexpr float kOutlier = 4;

HWY_INLINE Vec ShapeAt(const BetweenKnots& place, size_t i) {
  const Vec left = Get(place.left + i);
  const Vec right = Get(place.right + i);
  // A knot that no row has reached, such as a weekend's, takes its neighbour's value.
  const Vec from = hn::IfThenElse(Present(left), left, right);
  const Vec shape = hn::IfThenElse(Present(right), from + All(place.along) * (right - from), from);
  return Where(Present(shape), shape);
}

// Moves a moving mean where `mask` says, and returns it.
HWY_INLINE Vec MoveMean(Mask mask, Vec rate, Vec target, float* mean) {
  const Vec moved = Get(mean) + Where(mask, rate * (target - Get(mean)));
  Put(moved, mean);
  return moved;
}

// Sets a field where `mask` says, and returns it.
HWY_INLINE Vec SetWhere(Mask mask, Vec start, float* field) {
  const Vec value = hn::IfThenElse(mask, start, Get(field));
  Put(value, field);
  return value;
}

// Returns the knot's new value, where it is `learned` from.
HWY_INLINE Vec Learn(ShapeFit<Lanes>& fit, size_t lane, float knots, Mask learned, Vec mean,
                     Vec shape) {
  const Vec level =
      SetWhere(hn::And(learned, Get(&fit.knots_seen[lane]) == All(0)), mean, &fit.level[lane]);
  AddTo(Where(learned, All(1)), &fit.knots_seen[lane]);
  const Vec seen = mean - level;

  const Mask judges = hn::And(learned, Present(shape));
  const Mask first = hn::And(judges, Get(&fit.judged[lane]) == All(0));
  const Vec judged = Get(&fit.judged[lane]) + Where(judges, All(1));
  Put(judged, &fit.judged[lane]);
  // Slow drift is taken out of both, or any wandering channel would seem to be forecast.
  const Vec seen_part = seen - SetWhere(first, seen, &fit.seen_mean[lane]);
  const Vec shape_part = shape - SetWhere(first, shape, &fit.shape_mean[lane]);
  const Vec drift_rate = All(std::min(kLooksPerPeriod / knots, 0.5F));
  MoveMean(judges, drift_rate, seen, &fit.seen_mean[lane]);
  MoveMean(judges, drift_rate, shape, &fit.shape_mean[lane]);
  const Vec rate = All(1) / hn::Min(judged, All(kJudgingMemory * std::max(knots, 24.F)));
  MoveMean(judges, rate, seen_part * seen_part, &fit.seen_square[lane]);
  MoveMean(judges, rate, shape_part * shape_part, &fit.shape_square[lane]);
  MoveMean(judges, rate, seen_part * shape_part, &fit.product[lane]);

  // One event must not come back as an echo a period later.
  const Vec typical = MoveMean(judges, rate, hn::Abs(seen - shape), &fit.typical_error[lane]);
  const Vec error = Clip(seen - shape, All(kOutlier) * typical);
  Put(level + Where(judges, error * All(1 / (kLevelMemory * knots))), &fit.level[lane]);
  // The first periods were seen against a poor level, so later ones weigh more.
  const Vec memory = hn::Min(hn::MulAdd(judged, All(0.5F / knots), All(1.5F)), All(kShapeMemory));
  return hn::IfThenElse(judges, shape + error / memory, seen);
}

HWY_INLINE Mask ShouldSwitch(const ShapeFit<Lanes>& fit, size_t lane, float knots, Mask removed) {
  const Vec square = Get(&fit.seen_square[lane]);
  const Vec explained = Where(
      square > All(0), (All(2) * Get(&fit.product[lane]) - Get(&fit.shape_square[lane])) / square);
  const Vec looks = Get(&fit.judged[lane]) * All(std::min(kLooksPerPeriod / knots, 1.F));
  const Mask starts =
      hn::And(hn::And(looks >= All(kLooksPerPeriod), explained > All(kExplainedToStart)),
              explained * looks > All(kSignificance) * (All(1) - explained));
  return hn::Or(hn::AndNot(explained > All(kExplainedToStay), removed),
                hn::AndNot(removed, starts));
}

}  // namespace

float ShapeOf(const BetweenKnots& place, size_t channel) {
  float shapes[kStep];
  Put(ShapeAt(place, channel / kStep * kStep), shapes);
  return shapes[channel % kStep];
}

void GatherValues(const float* values, const float* shapes, size_t size, float* sums,
                  float* counts) {
  for (size_t i = 0; i < size; i += kStep) {
    const Vec left = Get(values + i) - Get(shapes + i);
    AddTo(Where(Present(left), left), sums + i);
    AddTo(Where(Present(left), All(1)), counts + i);
  }
}

void AddShapes(const BetweenKnots& given, const float* removed, size_t size, float* shapes) {
  const BetweenKnots place = given;  // a copy that stores cannot alias
  for (size_t i = 0; i < size; i += kStep) {
    if (hn::AllTrue(kFloat, Get(removed + i) == All(0))) continue;
    AddTo(Get(removed + i) * ShapeAt(place, i), shapes + i);
  }
}

void FinishKnot(std::span<ShapeFit<Lanes>> fits, const FinishedKnot& given,
                std::vector<uint32_t>& switching) {
  const FinishedKnot knot = given;  // a copy that stores cannot alias
  switching.clear();
  for (size_t i = 0; i < fits.size() * kLanes; i += kStep) {
    ShapeFit<Lanes>& fit = fits[i / kLanes];
    const size_t lane = i % kLanes;
    const Vec waiting = Get(knot.waiting + i);
    Put(hn::IfThenElse(Present(waiting), waiting, Get(knot.before + i)), knot.before + i);
    const Mask seen = Get(knot.counts + i) > All(0);
    const Vec mean = Get(knot.sums + i) / Get(knot.counts + i);
    Put(All(0), knot.sums + i);
    Put(All(0), knot.counts + i);
    const Vec shape = Get(knot.shapes + i);
    SetWhere(seen, mean - Where(Present(shape), shape), &fit.latest[lane]);
    const Mask learning = Get(knot.learning + i) > All(0);
    const Mask learned = hn::And(seen, learning);
    Put(hn::IfThenElse(learned, Learn(fit, lane, knot.knots, learned, mean, shape), All(kMissing)),
        knot.waiting + i);
    const Mask removed = Get(knot.removed + i) > All(0);
    for (uint32_t bits = BitsOf(hn::And(learning, ShouldSwitch(fit, lane, knot.knots, removed)));
         bits != 0; bits &= bits - 1)
      switching.push_back(i + std::countr_zero(bits));
  }
}

}  // namespace lockstep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lockstep {

HWY_EXPORT(ShapeOf);
HWY_EXPORT(GatherValues);
HWY_EXPORT(AddShapes);
HWY_EXPORT(FinishKnot);

float ShapeOf(const BetweenKnots& place, size_t channel) {
  return HWY_DYNAMIC_DISPATCH(ShapeOf)(place, channel);
}

void GatherValues(const float* values, const float* shapes, size_t size, float* sums,
                  float* counts) {
  HWY_DYNAMIC_DISPATCH(GatherValues)(values, shapes, size, sums, counts);
}

void AddShapes(const BetweenKnots& place, const float* removed, size_t size, float* shapes) {
  HWY_DYNAMIC_DISPATCH(AddShapes)(place, removed, size, shapes);
}

void FinishKnot(std::span<ShapeFit<Lanes>> fits, const FinishedKnot& knot,
                std::vector<uint32_t>& switching) {
  HWY_DYNAMIC_DISPATCH(FinishKnot)(fits, knot, switching);
}

}  // namespace lockstep
#endif
