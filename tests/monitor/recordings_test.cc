// Public recordings, each run as its owner would. They are found through LOCKSTEP_DATA.
#include <gtest/gtest.h>

#include <cstdlib>

#include "service/tables/table.h"
#include "tests/support/streams.h"

namespace lockstep {
namespace {

class Recording : public testing::Test {
 protected:
  void SetUp() override {
    const char* folder = std::getenv("LOCKSTEP_DATA");
    if (folder == nullptr) GTEST_SKIP() << "LOCKSTEP_DATA is not set";
    folder_ = folder;
  }

  std::vector<v1::Alarm> Scan(const std::string& file, uint64_t warmup,
                              uint64_t every = 10'000) const {
    const std::unique_ptr<Table> table =
        OpenTable(folder_ + "/more/" + file, {.timezone = "UTC"}).value();
    v1::StreamConfig config;
    for (const std::string& name : table->channels()) config.add_channels()->set_name(name);
    config.mutable_settings()->set_warmup(warmup);
    config.mutable_settings()->mutable_false_alarm_every()->set_rows(every);
    Monitor monitor = Monitor::Create(config).value();
    std::vector<v1::AlarmEvent> events;
    while (const std::optional<Rows> rows = table->Next(1000).value()) {
      std::ranges::move(monitor.Apply(*rows), std::back_inserter(events));
    }
    return LatestAlarms(events);
  }

 private:
  std::string folder_;
};

TEST_F(Recording, WeeklyDeathsAlarmInMarch2020OnNewYorkAndNewJersey) {
  const v1::Alarm first = Scan("us-weekly-deaths.csv", 129).at(0);
  constexpr uint64_t kWeekOfMarch28 = 167;
  EXPECT_EQ(first.opened_row(), kWeekOfMarch28);
  EXPECT_TRUE(Names(first).contains("NY"));
  EXPECT_TRUE(Names(first).contains("NJ"));
}

TEST_F(Recording, TheFirstIcequakeIsFoundAndDatedToItsArrival) {
  // One false alarm in two minutes, which is the length of the recording.
  const std::vector<v1::Alarm> alarms = Scan("icequakes.csv", 250, 3750);
  EXPECT_TRUE(std::ranges::any_of(alarms, [](const v1::Alarm& alarm) {
    // It reaches the stations at about row 2084, and the next one begins at 2105.
    return alarm.onset_row() >= 2080 && alarm.onset_row() <= 2090 && alarm.opened_row() < 2105;
  })) << Summary(alarms);
}

TEST_F(Recording, RushHoursRaiseNothingOnceLearnedButAJamOnAFreeRoadDoes) {
  // The two days have four rush hours. In one, this sensor slows from 67 mph to under 30 for the
  // only time.
  const std::vector<v1::Alarm> alarms = Scan("la-traffic.csv", 5 * 288, 5000);
  ASSERT_EQ(alarms.size(), 1) << Summary(alarms);
  EXPECT_TRUE(Names(alarms[0]).contains("717595"));
}

}  // namespace
}  // namespace lockstep
