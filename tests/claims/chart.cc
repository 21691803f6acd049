#include "tests/claims/chart.h"

#include <algorithm>
#include <array>
#include <format>

namespace lockstep {
namespace {

constexpr size_t kMostColumns = 3;
constexpr double kWidth = 960;
constexpr double kTop = 70;
constexpr double kRowHeight = 310;
// Okabe and Ito's, which colour-blind readers can tell apart.
constexpr std::array kColours = {"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"};

struct Box {
  double left;
  double top;
  double width;
  double height;
};

std::string Text(double x, double y, const std::string& text,
                 const std::string& style = "text-anchor='middle'") {
  return std::format("<text x='{:.0f}' y='{:.0f}' {}>{}</text>\n", x, y, style, text);
}

std::string Stroke(const std::string& points, const std::string& style) {
  return std::format("<polyline points='{}' fill='none' {}/>\n", points, style);
}

std::string Point(double x, double y) { return std::format("{:.1f},{:.1f} ", x, y); }

// Each line's name and style, in the order that they first appear.
using Legend = std::vector<std::pair<std::string, std::string>>;

Legend MakeLegend(const Chart& chart) {
  Legend legend;
  size_t colours = 0;
  for (const Panel& panel : chart.panels) {
    for (const Line& line : panel.lines) {
      if (std::ranges::count(legend, line.name, &Legend::value_type::first) > 0) continue;
      legend.emplace_back(
          line.name, line.is_reference
                         ? "stroke='black' stroke-width='2' stroke-dasharray='6 4'"
                         : std::format("stroke='{}' stroke-width='2'", kColours.at(colours++)));
    }
  }
  return legend;
}

double Fraction(const Axis& axis, double value) {
  return (value - axis.ticks.front().first) / (axis.ticks.back().first - axis.ticks.front().first);
}

std::string DrawPanel(const Chart& chart, const Panel& panel, const Legend& legend, Box box) {
  const auto x = [&](double value) { return box.left + box.width * Fraction(chart.x, value); };
  const auto y = [&](double value) {
    return box.top + box.height * (1 - Fraction(chart.y, value));
  };
  const double middle = box.left + box.width / 2;
  const double bottom = box.top + box.height;
  std::string svg = Text(middle, box.top - 12, panel.title, "text-anchor='middle' font-size='14'");
  svg += Text(middle, bottom + 36, chart.x.title);
  for (const auto& [value, label] : chart.x.ticks) {
    svg += Stroke(Point(x(value), box.top) + Point(x(value), bottom), "stroke='#ddd'");
    svg += Text(x(value), bottom + 17, label);
  }
  for (const auto& [value, label] : chart.y.ticks) {
    svg +=
        Stroke(Point(box.left, y(value)) + Point(box.left + box.width, y(value)), "stroke='#ddd'");
    svg += Text(box.left - 6, y(value) + 4, label, "text-anchor='end'");
  }
  for (const Line& line : panel.lines) {
    std::string points;
    for (size_t i = 0; i < panel.x.size(); ++i) points += Point(x(panel.x[i]), y(line.y.at(i)));
    svg += Stroke(points, std::ranges::find(legend, line.name, &Legend::value_type::first)->second);
  }
  return svg;
}

}  // namespace

void Panel::Add(const std::string& name, double y, bool is_reference) {
  if (std::ranges::count(lines, name, &Line::name) == 0) lines.push_back({name, {}, is_reference});
  std::ranges::find(lines, name, &Line::name)->y.push_back(y);
}

const std::vector<double>& Panel::operator[](const std::string& name) const {
  return lines.at(std::ranges::find(lines, name, &Line::name) - lines.begin()).y;
}

Axis PlainAxis(std::string title, const std::vector<double>& positions) {
  Axis axis{std::move(title)};
  for (const double value : positions) axis.ticks.emplace_back(value, std::format("{:g}", value));
  return axis;
}

std::string ToSvg(const Chart& chart) {
  const size_t columns = std::min(chart.panels.size(), kMostColumns);
  const size_t rows = (chart.panels.size() + columns - 1) / columns;
  const double height = kTop + kRowHeight * static_cast<double>(rows);
  std::string svg = std::format(
      "<svg xmlns='http://www.w3.org/2000/svg' width='{0}' height='{1}' viewBox='0 0 {0} {1}' "
      "font-family='sans-serif' font-size='12'>\n<rect width='{0}' height='{1}' fill='white'/>\n",
      kWidth, height);
  svg += Text(20, 26, chart.title, "font-size='16' font-weight='bold'");
  const Legend legend = MakeLegend(chart);
  double left = 20;
  for (const auto& [name, style] : legend) {
    svg += Stroke(Point(left, 50) + Point(left + 18, 50), style) + Text(left + 23, 54, name, "");
    left += 50 + 6.0 * static_cast<double>(name.size());
  }
  const double column_width = (kWidth - 30) / static_cast<double>(columns);
  for (size_t i = 0; i < chart.panels.size(); ++i) {
    const size_t row = i / columns;
    const Box box{64 + column_width * static_cast<double>(i % columns),
                  kTop + 30 + kRowHeight * static_cast<double>(row), column_width - 64,
                  kRowHeight - 80};
    svg += DrawPanel(chart, chart.panels[i], legend, box);
    if (i % columns > 0) continue;
    svg += Text(-box.top - box.height / 2, 20, chart.y.title,
                "text-anchor='middle' transform='rotate(-90)'");
  }
  return svg + "</svg>\n";
}

}  // namespace lockstep
