// Some channels over a stretch of rows that may keep growing, in bounded room.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "lockstep/v1/alarm.pb.h"
#include "service/monitor/latest_rows.h"
#include "service/monitor/monitor.h"

namespace lockstep {

class Recording {
 public:
  static constexpr size_t kMostChannels = 512;

  // Where rows are read, both as of the same row.
  struct Present {
    const Monitor& monitor;
    const LatestRows& latest;
  };

  Recording() = default;
  // From `first_row` to the present, as far back as rows are kept.
  Recording(uint64_t first_row, const LatestRows& latest);

  // Sets its channels, clearest first, by their places in the config. New ones get what is known of
  // their past.
  void Choose(std::span<const size_t> columns, const Present& present);
  void AddRow(const Present& present, float rarity);
  // Drops the channels that the config no longer has.
  void Reconfigure(const ColumnIndex& columns);

  v1::AlarmRows Cut() const;
  // Call Reconfigure after a restore.
  void Persist(Archive& archive);

 private:
  struct Point {
    uint64_t row = 0;
    int64_t time = 0;
    float rarity = 0;

    LOCKSTEP_FIELDS(Point, row, time, rarity)
  };
  // Each vector has an item per point.
  struct Line {
    size_t column = 0;
    v1::Series about;
    std::vector<double> sent;
    std::vector<float> values;
    std::vector<float> expected;

    void Add(uint64_t row, const Present& present);
    void Persist(Archive& archive);
  };

  Line NewLine(size_t column, const Present& present) const;
  void Thin();

  bool has_times_ = false;
  std::vector<Point> points_;
  // Those that were chosen last come first. The others are kept in case they come back.
  std::vector<Line> lines_;
  uint64_t chosen_ = 0;
};

}  // namespace lockstep
