// The vector kernels of a Cycle. Rows are padded.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "service/base/fields.h"
#include "service/base/lanes.h"

namespace lockstep {

// How well its shape forecasts a channel.
template <typename T>
struct ShapeFit {
  T level;
  T knots_seen;
  T latest;  // the last mean of a knot, less the shape
  T typical_error;
  // Seen and forecast values, as their moving means and their moments about those.
  T seen_mean;
  T shape_mean;
  T seen_square;
  T shape_square;
  T product;
  T judged;

  LOCKSTEP_FIELDS(ShapeFit, level, knots_seen, latest, typical_error, seen_mean, shape_mean,
                  seen_square, shape_square, product, judged)
};

struct BetweenKnots {
  const float* left;
  const float* right;
  float along;  // from 0 to 1
};

float ShapeOf(const BetweenKnots& place, size_t channel);

// Gathers what `shapes` leaves of the values.
void GatherValues(const float* values, const float* shapes, size_t size, float* sums,
                  float* counts);
// Adds the shapes that are `removed`.
void AddShapes(const BetweenKnots& place, const float* removed, size_t size, float* shapes);

struct FinishedKnot {
  float knots;  // in a period
  // What has been gathered, which is then cleared.
  float* sums;
  float* counts;
  const float* shapes;
  // The new values of the knot before, which go to `before`. This knot's then take their place.
  float* waiting;
  float* before;
  const float* learning;
  const float* removed;
};

// Lists the channels whose shape should now start, or stop, being removed.
void FinishKnot(std::span<ShapeFit<Lanes>> fits, const FinishedKnot& knot,
                std::vector<uint32_t>& switching);

}  // namespace lockstep
