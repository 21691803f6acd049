#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>

#include "lockstep/v1/overview.pb.h"
#include "tests/support/streams.h"

namespace lockstep {
namespace {

v1::Overview OverviewOf(const TestStream& stream, size_t rows, uint64_t most_rows) {
  Monitor monitor = Monitor::Create(stream.config).value();
  monitor.StartTrace(most_rows);
  const std::vector<v1::AlarmEvent> events = monitor.Apply(stream.Slice({0, rows}));
  return monitor.Overview(std::vector{events.back().alarm()});
}

TEST(Trace, ShowsOneChannelAmongThousandsAndLeavesNoisePale) {
  TestStream stream(1000, 5000, 1);
  stream.Shift({900, 940}, {4321, 4322}, -4);
  const v1::Overview overview = OverviewOf(stream, 1000, UINT64_MAX);
  const v1::Trace& trace = overview.trace();
  ASSERT_EQ(trace.rows_per_column(), 4);
  ASSERT_EQ(trace.columns(), 250);
  const int band = 4321 / 40;
  EXPECT_THAT(overview.alarms(0).bands(), testing::Contains(band));
  EXPECT_LT(static_cast<int8_t>(trace.bands(band).heat()[920 / 4]), -45);
  for (int other = 0; other < band; ++other) {
    const std::string heat = trace.bands(other).heat().substr(100);
    EXPECT_LT(std::ranges::count_if(
                  heat, [](char one) { return std::abs(static_cast<int8_t>(one)) > 30; }),
              3);
  }
  EXPECT_TRUE(std::ranges::any_of(trace.detectors(), [&](const v1::DetectorTrace& detector) {
    const auto percent =
        static_cast<uint8_t>(detector.percent()[overview.alarms(0).alarm().opened_row() / 4]);
    return percent >= 100 && percent < 255;
  }));
}

TEST(Trace, KeepsOnlyTheLatestRows) {
  TestStream stream(5001, 3, 1);
  stream.Shift({4800, 4840}, {1, 2}, 6);
  const v1::Trace trace = OverviewOf(stream, 5001, 1024).trace();
  EXPECT_EQ(trace.rows_per_column(), 4);
  EXPECT_EQ(trace.first_row() + 4 * uint64_t{trace.columns()}, 5004);
  EXPECT_THAT(trace.columns(), testing::AllOf(testing::Ge(248), testing::Le(256)));
  EXPECT_GT(static_cast<int8_t>(trace.bands(1).heat()[(4810 - trace.first_row()) / 4]), 45);
}

}  // namespace
}  // namespace lockstep
