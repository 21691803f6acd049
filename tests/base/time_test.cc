#include "service/base/time.h"

#include <gtest/gtest.h>

#include <fstream>
#include <string>

#include "service/base/time_zone.h"

namespace lockstep {
namespace {

using std::chrono::local_days;

TEST(Time, IsWrittenWithTheDigitsThatItNeeds) {
  EXPECT_EQ(TimeText(Time(10s)), "1970-01-01T00:00:10Z");
  EXPECT_EQ(TimeText(Time(-500ms)), "1969-12-31T23:59:59.5Z");
  EXPECT_EQ(TimeText(Time::min()), "1677-09-21T00:12:43.145224192Z");
}

TEST(Time, ElapsedNeverOverflows) {
  EXPECT_EQ(Elapsed(Time::min(), Time::max()), kLongestDuration);
  EXPECT_EQ(Elapsed(Time::max(), Time::min()), 0s);
}

TEST(TimeZone, FindsSkippedAndRepeatedHoursAfterOrdinaryOnes) {
  const TimeZone paris = TimeZone::Find("Europe/Paris").value_or(TimeZone());
  EXPECT_EQ(paris.OffsetsAt(local_days(2024y / 3 / 1)).before, 1h);
  EXPECT_TRUE(paris.OffsetsAt(local_days(2024y / 3 / 31) + 150min).skipped());
  EXPECT_EQ(paris.OffsetsAt(local_days(2024y / 3 / 31) + 3h).before, 2h);
  EXPECT_TRUE(paris.OffsetsAt(local_days(2024y / 10 / 27) + 150min).repeated());
  EXPECT_EQ(paris.OffsetsAt(local_days(2024y / 10 / 27) + 3h).before, 1h);
}

TEST(TimeZone, ComesFromTheSystemsDatabase) {
  std::string first_line;
  if (!std::getline(std::ifstream("/usr/share/zoneinfo/tzdata.zi"), first_line))
    GTEST_SKIP() << "the system has no tzdata";
  EXPECT_EQ("# version " + std::chrono::get_tzdb().version, first_line);
}

}  // namespace
}  // namespace lockstep
