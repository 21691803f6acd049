#include "service/monitor/recording.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>
#include <utility>

namespace lockstep {
namespace {

constexpr size_t kSentChannels = 32;
// The first points stay as they are. When those after them have doubled, they are thinned to so
// many.
constexpr size_t kWholePoints = LatestRows::kRows;
constexpr size_t kThinnedPoints = 128;

}  // namespace

Recording::Recording(uint64_t first_row, const LatestRows& latest)
    : has_times_(latest.rows() > 0 && latest.TimeOf(latest.rows() - 1)) {
  const uint64_t oldest = latest.rows() - std::min(latest.rows(), LatestRows::kRows);
  for (uint64_t row = std::max(first_row, oldest); row < latest.rows(); ++row)
    points_.push_back({row, latest.TimeOf(row).value_or(0)});
}

void Recording::Line::Add(uint64_t row, const Present& present) {
  const auto [watched, cycles] = present.monitor.Read(column, present.latest.rows() - 1 - row);
  sent.push_back(present.latest.Value(row, column));
  // The baseline lacks the rows that it has left out, as in maintenance.
  const double value = about.transform().empty() ? sent.back() : watched;
  values.push_back(static_cast<float>(value - about.level()));
  expected.push_back(std::isfinite(cycles) ? static_cast<float>(cycles) : 0);
}

Recording::Line Recording::NewLine(size_t column, const Present& present) const {
  Line line{column, present.monitor.Expect(column)};
  if (!(line.about.spread() > 0) && !points_.empty()) {
    const double first = present.latest.Value(points_.front().row, column);
    line.about.set_spread(0);
    line.about.set_level(line.about.transform().empty() && std::isfinite(first) ? first : 0);
  }
  for (const Point& point : points_) line.Add(point.row, present);
  return line;
}

void Recording::Choose(std::span<const size_t> columns, const Present& present) {
  std::map<size_t, Line> old;
  for (Line& line : std::exchange(lines_, {})) old.emplace(line.column, std::move(line));
  for (const size_t column : columns | std::views::take(kMostChannels)) {
    auto known = old.extract(column);
    lines_.push_back(known ? std::move(known.mapped()) : NewLine(column, present));
  }
  chosen_ = lines_.size();
  for (auto& [column, line] : old | std::views::take(kMostChannels - chosen_))
    lines_.push_back(std::move(line));
}

void Recording::AddRow(const Present& present, float rarity) {
  const uint64_t row = present.latest.rows() - 1;
  points_.push_back({row, present.latest.TimeOf(row).value_or(0), rarity});
  for (Line& line : lines_) line.Add(row, present);
  if (points_.size() >= kWholePoints + 2 * kThinnedPoints) Thin();
}

// Whole rows are kept, so that spikes survive and channels stay in step.
void Recording::Thin() {
  const uint64_t start = points_[kWholePoints].row;
  const auto stretch = [&](size_t point) {
    return (points_[point].row - start) * kThinnedPoints / (points_.back().row - start);
  };
  std::vector<size_t> kept;
  for (size_t point = 0; point < points_.size(); ++point) {
    if (point <= kWholePoints || stretch(point) != stretch(kept.back())) {
      kept.push_back(point);
    } else if (points_[point].rarity > points_[kept.back()].rarity) {
      kept.back() = point;
    }
  }
  const auto thin = [&](auto& items) {
    for (size_t i = 0; i < kept.size(); ++i) items[i] = items[kept[i]];
    items.resize(kept.size());
  };
  thin(points_);
  for (Line& line : lines_) {
    thin(line.sent);
    thin(line.values);
    thin(line.expected);
  }
}

void Recording::Reconfigure(const ColumnIndex& columns) {
  const auto is_gone = [&](const Line& line) { return !columns.contains(line.about.name()); };
  chosen_ -= std::ranges::count_if(std::span(lines_).first(chosen_), is_gone);
  std::erase_if(lines_, is_gone);
  for (Line& line : lines_) line.column = columns.at(line.about.name());
}

v1::AlarmRows Recording::Cut() const {
  v1::AlarmRows cut;
  if (!points_.empty()) cut.set_first_row(points_.front().row);
  for (const Point& point : points_) {
    cut.add_rows(point.row);
    if (has_times_) cut.add_times(point.time);
  }
  for (const Line& line : std::span(lines_).first(chosen_)) {
    if (std::cmp_less(cut.channels_size(), kSentChannels)) {
      v1::ChannelValues& channel = *cut.add_channels();
      channel.set_name(line.about.name());
      channel.mutable_values()->Assign(line.sent.begin(), line.sent.end());
    }
    v1::Series& series = *cut.add_series() = line.about;
    series.mutable_values()->Assign(line.values.begin(), line.values.end());
    if (std::ranges::any_of(line.expected, [](float one) { return one != 0; }))
      series.mutable_expected()->Assign(line.expected.begin(), line.expected.end());
  }
  return cut;
}

void Recording::Line::Persist(Archive& archive) {
  archive.Version("recorded channel", 1);
  archive("about", about);
  archive.Resized("sent", sent);
  archive.Resized("values", values);
  archive.Resized("expected", expected);
}

void Recording::Persist(Archive& archive) {
  archive.Version("recording", 1);
  archive("has_times", has_times_)("chosen", chosen_);
  archive.Resized("points", points_);
  archive.Resized("lines", lines_);
  const auto is_whole = [size = points_.size()](const Line& line) {
    return line.sent.size() == size && line.values.size() == size && line.expected.size() == size;
  };
  archive.Require(chosen_ <= lines_.size() && std::ranges::all_of(lines_, is_whole) &&
                  std::ranges::adjacent_find(points_, std::greater_equal(), &Point::row) ==
                      points_.end());
}

}  // namespace lockstep
