// Line charts as SVG.
#pragma once

#include <string>
#include <utility>
#include <vector>

namespace lockstep {

struct Axis {
  std::string title;
  // Positions with their labels. The first and last are the ends of the axis.
  std::vector<std::pair<double, std::string>> ticks;
};

struct Line {
  std::string name;
  std::vector<double> y;
  // A bound or an oracle, drawn as a dashed black line.
  bool is_reference = false;
};

struct Panel {
  std::string title;
  std::vector<double> x;
  std::vector<Line> lines;

  // Adds the next point to the line of that name, which it starts if need be.
  void Add(const std::string& name, double y, bool is_reference = false);
  const std::vector<double>& operator[](const std::string& name) const;
};

// Panels that share their axes and their legend.
struct Chart {
  std::string title;
  Axis x;
  Axis y;
  std::vector<Panel> panels;
};

// Ticks that are labelled with their positions.
Axis PlainAxis(std::string title, const std::vector<double>& positions);

std::string ToSvg(const Chart& chart);

}  // namespace lockstep
