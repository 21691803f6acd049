// Which cycles a stream is given: the day and the week, a period found in its rows, or a stated
// one.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "lockstep/v1/config.pb.h"
#include "lockstep/v1/status.pb.h"
#include "service/base/time.h"

#include "service/baseline/cycle.h"
#include "service/baseline/period_finder.h"
#include "service/baseline/routine/calendar.h"

namespace lockstep {

class Cycles {
 public:
  Cycles(size_t channels, const v1::Settings& settings);

  // Returns the sum of the cycles' shapes for this row; see Cycle::Step.
  const float* Step(std::optional<Time> time, const float* values, const float* learning,
                    std::vector<Cycle::Switch>& switches);

  const Floats& shapes() const { return shapes_; }

  // Takes the sum of the row's standardised levels, to look for a period in it.
  void Watch(float probe);

  template <typename Change>
  void ForEach(Change change) {
    for (Timed& timed : cycles_) change(timed.cycle);
  }

  // Channels that follow a cycle, counted once for each.
  size_t CountShapes() const;
  void Describe(v1::StreamStatus& status) const;
  void Persist(Archive& archive);

 private:
  enum class Clock : uint64_t { kLocalSeconds, kRows };

  struct Timed {
    Clock clock;
    double period;
    double start;  // a time at which a knot lies
    Cycle cycle;

    void Persist(Archive& archive) {
      archive.Version("timed cycle", 1);
      archive("clock", clock)("period", period)("start", start)("cycle", cycle);
    }
  };

  void StartTimedCycles(double seconds);
  double StatedPeriod() const;
  void AddStated();
  void Add(Clock clock, double period, double step, double start, size_t most_knots);
  void Adopt(double period_rows);

  size_t channels_;
  Calendar calendar_;
  v1::Span stated_;
  uint64_t rows_ = 0;
  double last_seconds_ = 0;
  double step_seconds_ = 0;  // the shortest among the first rows
  std::vector<Timed> cycles_;
  PeriodFinder finder_;
  Floats shapes_;
};

}  // namespace lockstep
