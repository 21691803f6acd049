// Which channel of which stream a labelled series is. Streams keep these names, so the way that
// they are made must never change.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "service/sources/declaration.h"

namespace lockstep {

inline constexpr std::string_view kMetricLabel = "__name__";

// Names and values.
using Labels = std::vector<std::pair<std::string_view, std::string_view>>;

// Empty if there is no such label.
std::string_view LabelValue(const Labels& labels, std::string_view name);

// As Prometheus shows it. It sorts the labels.
std::string SeriesName(std::string_view metric, Labels& labels);

std::string StreamOf(const Declaration& declaration, const Labels& labels);
// Only series of the same `metric` can be peers.
void DescribeChannel(const Declaration& declaration, std::string name, std::string_view metric,
                     const Labels& labels, v1::Channel& channel);

}  // namespace lockstep
