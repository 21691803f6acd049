#include "service/baseline/cycles.h"

#include <algorithm>
#include <cmath>

#include "service/stats/row_kernels.h"

namespace lockstep {
namespace {

// A short period has a knot for each row. In a longer one, knots average out some noise.
constexpr size_t kDayKnots = 96;
constexpr double kFewestRowsPerPeriod = 1.9;
constexpr uint64_t kRowsToJudgeStep = 8;
// Periods that differ by less than this share are the same one.
constexpr double kSamePeriod = 0.03;

size_t KnotsFor(double rows, size_t most_knots) {
  return rows < Cycle::kMostKnots + 0.5 ? std::llround(rows) : most_knots;
}

}  // namespace

Cycles::Cycles(size_t channels, const v1::Settings& settings)
    : channels_(channels),
      calendar_(settings),
      stated_(settings.cycle()),
      shapes_(Padded(channels)) {
  AddStated();
}

const float* Cycles::Step(std::optional<Time> time, const float* values, const float* learning,
                          std::vector<Cycle::Switch>& switches) {
  const double seconds = time ? calendar_.MomentOf(*time) : 0;
  if (time && rows_ <= kRowsToJudgeStep) StartTimedCycles(seconds);
  if (!cycles_.empty()) std::ranges::fill(shapes_, 0.F);
  for (size_t index = 0; index < cycles_.size(); ++index) {
    Timed& timed = cycles_[index];
    const auto is_built_on = [this, index](uint32_t channel) {
      return std::ranges::any_of(std::span(cycles_).subspan(index + 1),
                                 [&](const Timed& later) { return later.cycle.removes(channel); });
    };
    const size_t known = switches.size();
    const double now = timed.clock == Clock::kRows    ? static_cast<double>(rows_)
                       : timed.period == kWeekSeconds ? calendar_.InWeek(seconds)
                                                      : seconds;
    timed.cycle.Step((now - timed.start) / timed.period, values, learning, shapes_.data(),
                     is_built_on, switches);
    // Later cycles learn from what this one leaves, which has just changed.
    for (const Cycle::Switch& change : std::span(switches).subspan(known)) {
      for (Timed& later : std::span(cycles_).subspan(index + 1))
        later.cycle.Restart(change.channel);
    }
  }
  ++rows_;
  return shapes_.data();
}

void Cycles::StartTimedCycles(double seconds) {
  const double step = seconds - std::exchange(last_seconds_, seconds);
  if (rows_ > 0 && step > 0 && (step_seconds_ == 0 || step < step_seconds_)) step_seconds_ = step;
  if (rows_ < kRowsToJudgeStep || step_seconds_ == 0) return;
  AddStated();
  Add(Clock::kLocalSeconds, kDaySeconds, step_seconds_, seconds, kDayKnots);
  Add(Clock::kLocalSeconds, kWeekSeconds, step_seconds_, seconds, Cycle::kMostKnots);
}

double Cycles::StatedPeriod() const {
  if (stated_.has_rows()) return static_cast<double>(stated_.rows());
  return static_cast<double>(stated_.time().seconds()) + stated_.time().nanos() / 1e9;
}

void Cycles::AddStated() {
  if (stated_.has_rows()) {
    Add(Clock::kRows, StatedPeriod(), 1, 0, Cycle::kMostKnots);
  } else if (stated_.has_time() && rows_ >= kRowsToJudgeStep && step_seconds_ > 0) {
    Add(Clock::kLocalSeconds, StatedPeriod(), step_seconds_, last_seconds_, Cycle::kMostKnots);
  }
}

void Cycles::Add(Clock clock, double period, double step, double start, size_t most_knots) {
  const double rows = period / step;
  const auto same = [&](const Timed& timed) {
    return timed.clock == clock && timed.period == period;
  };
  if (rows < kFewestRowsPerPeriod || std::ranges::any_of(cycles_, same)) return;

  cycles_.push_back({clock, period, start, Cycle(channels_, KnotsFor(rows, most_knots))});
}

void Cycles::Watch(float probe) {
  if (stated_.length_case() != v1::Span::LENGTH_NOT_SET) return;

  const std::optional<PeriodFinder::Look> look = finder_.Add(probe);
  if (!look) return;
  if (look->period) return Adopt(*look->period);
  // Left on trial, a period that a longer look has not borne out would sooner or later fit by
  // chance.
  std::erase_if(cycles_, [](const Timed& timed) {
    return timed.clock == Clock::kRows && timed.cycle.channels_with_shape() == 0;
  });
}

void Cycles::Adopt(double rows) {
  // Periods in rows are usually whole, and an estimate would let the phase slip.
  if (std::abs(rows - std::round(rows)) < std::max(rows * 2e-3, 0.1)) rows = std::round(rows);
  const size_t knots = KnotsFor(rows, kDayKnots);
  const auto now = static_cast<double>(rows_);
  bool known = false;
  bool fits = false;
  for (Timed& timed : cycles_) {
    const double period = timed.clock == Clock::kRows ? timed.period : timed.period / step_seconds_;
    if (std::abs(rows - period) >= kSamePeriod * period) continue;
    // What is left of a cycle that is being removed is too faint to overrule a whole period.
    const bool in_use = timed.cycle.channels_with_shape() > 0;
    if (timed.clock != Clock::kRows || (in_use && period == std::round(period))) return;
    // A longer look gives a finer period. The phase carries on from where it is.
    timed.start = std::round(now - (now - timed.start) * rows / period);
    timed.period = rows;
    // Shapes that a wrong period has smeared would take long to mend.
    if (!in_use && rows != period) timed.cycle = Cycle(channels_, knots);
    known = true;
    fits |= timed.cycle.knots() == knots || rows != std::round(rows);
  }
  // Knots that fall between the rows blur a sharp edge, so another cycle takes what they leave.
  if (known && !fits) cycles_.push_back({Clock::kRows, rows, now, Cycle(channels_, knots)});
  if (known) return;
  const auto found = std::ranges::find(cycles_, Clock::kRows, &Timed::clock);
  if (found != cycles_.end()) {
    if (found->cycle.channels_with_shape() > 0) return;
    cycles_.erase(found);
  }
  Add(Clock::kRows, rows, 1, static_cast<double>(rows_), kDayKnots);
}

size_t Cycles::CountShapes() const {
  size_t shapes = 0;
  for (const Timed& timed : cycles_) shapes += timed.cycle.channels_with_shape();
  return shapes;
}

void Cycles::Describe(v1::StreamStatus& status) const {
  for (const Timed& timed : cycles_) {
    const auto same = [&](const v1::CycleStatus& told) {
      return timed.clock == Clock::kRows && told.period_rows() == timed.period;
    };
    if (timed.cycle.channels_with_shape() == 0 || std::ranges::any_of(status.cycles(), same))
      continue;
    v1::CycleStatus& cycle = *status.add_cycles();
    cycle.set_channels(timed.cycle.channels_with_shape());
    if (timed.clock == Clock::kRows) {
      cycle.set_period_rows(timed.period);
    } else {
      cycle.set_period_seconds(timed.period);
    }
  }
}

void Cycles::Persist(Archive& archive) {
  archive.Version("cycles", 1);
  archive("rows", rows_)("last_seconds", last_seconds_)("step_seconds", step_seconds_)("finder",
                                                                                       finder_);
  archive.Resized("cycles", cycles_, Timed{Clock::kRows, 1, 0, Cycle(channels_, 1)});
  if (archive.map() == nullptr) return;
  // The stated period may have changed. A cycle that is in use stays until it stops forecasting.
  std::erase_if(cycles_, [&](const Timed& timed) {
    const bool calendar = timed.clock == Clock::kLocalSeconds &&
                          (timed.period == kDaySeconds || timed.period == kWeekSeconds);
    return stated_.length_case() != v1::Span::LENGTH_NOT_SET && !calendar &&
           timed.cycle.channels_with_shape() == 0 && timed.period != StatedPeriod();
  });
  AddStated();
}

}  // namespace lockstep
