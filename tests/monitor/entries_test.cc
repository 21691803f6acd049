// A Monitor as a function of its entries: batches, saved state, commands and config.
#include <gtest/gtest.h>
#include <tbb/global_control.h>

#include <cmath>

#include "lockstep/v1/saved.pb.h"
#include "service/base/archive.h"
#include "service/base/parallel.h"
#include "service/monitor/config.h"
#include "tests/support/streams.h"

namespace lockstep {
namespace {

// Has factors, cycles, gaps and many alarms, so that every part of the state matters.
TestStream BusyStream() {
  constexpr size_t kRows = 3200;
  TestStream stream(kRows, 21);
  stream.config.mutable_settings()->mutable_false_alarm_every()->set_rows(100);
  stream.SetTimes(1800);
  for (const int i : {0, 5, 15}) stream.config.mutable_channels(i)->add_sets("set");
  stream.Tie({0, kRows}, Span{0, 14}, 0.4);
  stream.Tie({1500, 1700}, Span{14, 21}, 0.999);
  stream.Shift({900, 1400}, {2, 4}, 9);
  stream.Fill({2000, 2600}, {7, 8}, 1);
  stream.Change({0, kRows}, {9, 12}, [](double z, size_t row, size_t) {
    return row % 211 < 3 ? NAN : z + (row % 48 < 20 ? 6 : 0);
  });
  return stream;
}

std::string Bytes(const std::vector<v1::AlarmEvent>& events) {
  std::string bytes;
  for (const v1::AlarmEvent& event : events) bytes += event.SerializeAsString();
  return bytes;
}

Reconfigure Changed(const Monitor& monitor, const std::function<void(v1::StreamConfig&)>& change) {
  v1::StreamConfig config = monitor.config();
  change(config);
  return {CompleteChange(monitor.config(), config).value()};
}

TEST(Entries, GiveTheSameEventsAcrossBatchesAndRestarts) {
  const TestStream stream = BusyStream();
  Monitor whole = *Monitor::Create(stream.config);
  const std::vector<v1::AlarmEvent> expected = whole.Apply(stream.Slice({0, stream.rows()}));
  ASSERT_GT(LatestAlarms(expected).size(), 5);
  for (size_t i = 0; i < expected.size(); ++i) EXPECT_EQ(expected[i].revision(), i + 1);

  Monitor monitor = *Monitor::Create(stream.config);
  std::string events;
  for (size_t row = 0, end = 0; row < stream.rows(); row = end) {
    end = std::min(row + 1 + row % 13, stream.rows());
    events += Bytes(monitor.Apply(stream.Slice({row, end})));
    const v1::SavedMonitor saved = monitor.Save();
    monitor = Monitor::Restore(saved).value();
    ASSERT_TRUE(monitor.Save().SerializeAsString() == saved.SerializeAsString()) << row;
  }
  EXPECT_TRUE(events == Bytes(expected));
  EXPECT_EQ(monitor.Status().DebugString(), whole.Status().DebugString());
}

TEST(Entries, GiveTheSameEventsOnOneCoreAsOnAll) {
  TestStream stream(400, kParallelChannels + 50);
  stream.Tie({0, 400}, Span{0, kParallelChannels}, 0.2);
  stream.Shift({350, 400}, {kParallelChannels - 5, kParallelChannels + 5}, 12);
  const auto scan = [&] {
    Monitor monitor = *Monitor::Create(stream.config);
    const std::vector<v1::AlarmEvent> events = monitor.Apply(stream.Slice({0, 400}));
    EXPECT_GE(OpenedIn(LatestAlarms(events), {350, 360}), 1);
    return Bytes(events) + monitor.Save().SerializeAsString();
  };
  const std::string on_all = scan();
  const tbb::global_control one_core(tbb::global_control::max_allowed_parallelism, 1);
  EXPECT_TRUE(scan() == on_all);
}

TEST(SavedState, IsRefusedWhenDamaged) {
  v1::SavedMonitor saved = Monitor::Create(BusyStream().config)->Save();
  saved.mutable_state()->mutable_parts()->RemoveLast();
  EXPECT_TRUE(absl::IsDataLoss(Monitor::Restore(saved).status()));
  saved.clear_state();
  EXPECT_TRUE(absl::IsDataLoss(Monitor::Restore(saved).status()));
}

TEST(SavedState, DoesNotDependOnTheOrderOfItsItems) {
  const TestStream stream = BusyStream();
  Monitor monitor = *Monitor::Create(stream.config);
  monitor.Apply(stream.Slice({0, 1000}));
  v1::SavedMonitor saved = monitor.Save();
  const auto reverse = [](this const auto& self, v1::SavedPart& part) -> void {
    for (v1::SavedPart& item : *part.mutable_parts()) self(item);
    if (!part.parts().empty() && !part.parts(0).name().empty())
      std::ranges::reverse(*part.mutable_parts());
  };
  reverse(*saved.mutable_state());
  ASSERT_NE(saved.SerializeAsString(), monitor.Save().SerializeAsString());
  EXPECT_TRUE(Monitor::Restore(saved)->Save().SerializeAsString() ==
              monitor.Save().SerializeAsString());
}

TEST(SavedState, LetsADetectorThatItLacksStartAfresh) {
  TestStream stream(700, 8);
  stream.Shift({650, 700}, {3, 4}, 8);
  Monitor monitor = *Monitor::Create(stream.config);
  monitor.Apply(stream.Slice({0, 600}));
  v1::SavedMonitor saved = monitor.Save();
  const auto item = [](v1::SavedPart& part, std::string_view name) -> v1::SavedPart& {
    return *std::ranges::find(*part.mutable_parts(), name, &v1::SavedPart::name);
  };
  item(item(*saved.mutable_state(), "detectors"), "pile").set_name("one that has gone");
  const auto alarms = LatestAlarms(Monitor::Restore(saved).value().Apply(stream.Slice({600, 700})));
  ASSERT_EQ(alarms.size(), 1);
  EXPECT_EQ(Names(alarms[0]), Numbered({3, 4}));
}

TEST(SavedState, IsRefusedByNameWhenNewer) {
  v1::SavedPart part;
  absl::Status status;
  Archive(Archive::kSave, part, status).Version("widget", 2);
  Archive(Archive::kRestore, part, status).Version("widget", 1);
  EXPECT_EQ(status.message(), "the saved widget has version 2, and this Lockstep reads up to 1");
}

// As from a version before these fields.
void DropFields(v1::SavedPart& part, const std::set<std::string>& names, int& dropped) {
  auto& parts = *part.mutable_parts();
  for (int i = parts.size(); i-- > 0;) {
    DropFields(parts[i], names, dropped);
    if (!names.contains(parts[i].name())) continue;
    parts.DeleteSubrange(i, 1);
    ++dropped;
  }
}

TEST(SavedState, StartsANewerFieldAfresh) {
  TestStream stream(1500, 8);
  stream.Shift({0, 1500}, {0, 8}, 100);
  stream.Shift({1400, 1500}, {2, 3}, 9);
  Monitor monitor = Monitor::Create(stream.config).value();
  monitor.Apply(stream.Slice({0, 1000}));
  v1::SavedMonitor saved = monitor.Save();
  int dropped = 0;
  DropFields(*saved.mutable_state(), {"quantum", "lowest", "cluster_stretches"}, dropped);
  EXPECT_GT(dropped, 3);
  const auto alarms =
      LatestAlarms(Monitor::Restore(saved).value().Apply(stream.Slice({1000, 1500})));
  ASSERT_EQ(alarms.size(), 1) << Summary(alarms);
  EXPECT_NEAR(alarms[0].opened_row(), 1400, 2);
}

TEST(Config, IsRefusedWithTheCause) {
  const auto refusal = [](const std::function<void(v1::StreamConfig&)>& change) {
    v1::StreamConfig config = TestStream(1, 2).config;
    change(config);
    return std::string(Monitor::Create(config).status().message());
  };
  EXPECT_EQ(refusal([](auto& c) { c.mutable_channels(1)->set_name("0"); }),
            "channel \"0\" is listed twice");
  EXPECT_EQ(refusal([](auto& c) { c.clear_channels(); }),
            "a stream has 1 to 100000 channels, not 0");
  EXPECT_TRUE(refusal([](auto& c) {
                c.mutable_channels(0)->set_group("a//b");
              }).starts_with("group \"a//b\""));
  EXPECT_TRUE(
      refusal([](auto& c) { c.mutable_settings()->set_warmup(3); }).starts_with("warmup must be"));
  EXPECT_TRUE(refusal([](auto& c) {
                c.mutable_settings()->set_timezone("../UTC");
              }).starts_with("unknown timezone"));
  EXPECT_TRUE(refusal([](auto& c) {
                c.add_maintenance()->set_end_row(5);
              }).starts_with("a maintenance period"));
}

TEST(Status, ShowsWarmupAndBothAlarmRates) {
  TestStream stream(1250, 4);
  stream.config.mutable_settings()->clear_false_alarm_every();
  stream.SetTimes(2);
  stream.Shift({1200, 1250}, {0, 1}, 9);
  Monitor monitor = *Monitor::Create(stream.config);
  monitor.Apply(stream.Slice({0, 100}));
  EXPECT_EQ(monitor.Status().state(), v1::STATE_WARMING_UP);
  EXPECT_DOUBLE_EQ(monitor.Status().warmup_progress(), 0.4);
  monitor.Apply(stream.Slice({100, 1250}));
  EXPECT_EQ(monitor.Status().state(), v1::STATE_ALARM);
  EXPECT_DOUBLE_EQ(monitor.Status().false_alarm_every_rows(), 43'200);  // one day
  EXPECT_DOUBLE_EQ(monitor.Status().observed_alarm_every_rows(), 1000);
}

TEST(Relearn, ClosesOneAlarmAndTakesItsLevelAsNormal) {
  TestStream stream(1500, 20);
  stream.Shift({600, 1500}, {3, 4}, 10);
  stream.Shift({660, 1500}, {12, 13}, 10);
  Monitor monitor = *Monitor::Create(stream.config);
  monitor.Apply(stream.Slice({0, 700}));
  const std::vector<v1::AlarmEvent> events = monitor.Apply(Relearn{1});
  ASSERT_EQ(events.size(), 1);
  EXPECT_EQ(events[0].alarm().close_reason(), v1::CLOSE_REASON_ACCEPTED);
  EXPECT_EQ(monitor.Status().open_alarm_ids_size(), 1);
  monitor.Apply(Relearn{});
  EXPECT_TRUE(monitor.Apply(stream.Slice({700, 1500})).empty());
}

TEST(Reconfigure, BeforeTheFirstRowIsAsIfTheStreamBeganSo) {
  TestStream stream(700, 8);
  stream.Shift({601, 700}, {3, 4}, 8);
  Monitor monitor = *Monitor::Create(TestStream(0, 2).config);
  monitor.Apply(Reconfigure{Monitor::Create(stream.config)->config()});
  const std::vector<v1::Alarm> alarms = LatestAlarms(monitor.Apply(stream.Slice({0, 700})));
  EXPECT_EQ(OpenedIn(alarms, {601, 603}), 1);
  EXPECT_EQ(Summary(alarms), Summary(stream.Scan()));
}

TEST(Reconfigure, WithNewSettingsKeepsTheBaseline) {
  TestStream stream(700, 8);
  stream.Shift({601, 700}, {3, 4}, 8);
  Monitor monitor = *Monitor::Create(stream.config);
  monitor.Apply(stream.Slice({0, 600}));
  monitor.Apply(Changed(monitor, [](auto& c) {
    c.mutable_settings()->mutable_false_alarm_every()->set_rows(50'000);
  }));
  EXPECT_EQ(monitor.Status().false_alarm_every_rows(), 50'000);
  EXPECT_LE(LatestAlarms(monitor.Apply(stream.Slice({600, 700}))).at(0).opened_row(), 602);
}

TEST(Reconfigure, EveryFewRowsLeavesTheSearchForScatteredSetsItsSight) {
  TestStream stream(1200, 48);
  const std::vector<size_t> tied = {1, 7, 12, 20, 26, 33, 39, 44};
  stream.Tie({1000, 1200}, tied, 0.6, 4);
  Monitor monitor = Monitor::Create(stream.config).value();
  std::vector<v1::AlarmEvent> events = monitor.Apply(stream.Slice({0, 900}));
  for (size_t row = 900; row < 1200; row += 5) {
    v1::StreamConfig config = monitor.config();
    config.mutable_channels(47)->set_name("pod " + std::to_string(row));
    events.append_range(monitor.Apply(Reconfigure{config}));
    events.append_range(monitor.Apply(stream.Slice({row, row + 5})));
  }
  const std::vector<v1::Alarm> alarms = LatestAlarms(events);
  ASSERT_EQ(alarms.size(), 1) << Summary(alarms);
  EXPECT_EQ(alarms[0].evidence(0).detector(), "scattered");
  EXPECT_LT(alarms[0].opened_row(), 1060);
}

TEST(Reconfigure, AddsAndRetiresChannelsAroundAnOpenAlarm) {
  // Channel 0 is retired and channel 40 added, so every other one moves.
  TestStream before(700, 40);
  TestStream after(400, 40, 2);
  const auto spread_out = [](size_t offset) {
    return
        [offset](double z, size_t, size_t i) { return z + 100 * static_cast<double>(i + offset); };
  };
  before.Shift({620, 700}, {0, 1}, 8);
  before.Shift({660, 700}, {20, 21}, 8);
  after.Shift({0, 100}, {19, 20}, 8);
  after.Tie({40, 140}, Span{2, 14}, 0.7);
  after.Shift({300, 400}, {39, 40}, 8);
  before.Change({0, 700}, {0, 40}, spread_out(0));
  after.Change({0, 400}, {0, 40}, spread_out(1));

  Monitor monitor = *Monitor::Create(before.config);
  monitor.Apply(before.Slice({0, 700}));
  const std::vector<v1::AlarmEvent> events = monitor.Apply(Changed(monitor, [](auto& c) {
    c.mutable_channels()->DeleteSubrange(0, 1);
    c.add_channels()->set_name("40");
  }));
  EXPECT_EQ(LatestAlarms(events).at(0).close_reason(), v1::CLOSE_REASON_RETIRED);
  EXPECT_EQ(monitor.Status().waiting_channels(), 1);

  const std::vector<v1::Alarm> alarms = LatestAlarms(monitor.Apply(after.Slice({0, 400})));
  ASSERT_EQ(alarms.size(), 3) << Summary(alarms);
  EXPECT_EQ(alarms[0].id(), 2);
  EXPECT_EQ(Names(alarms[0]), Numbered({20, 21}));
  EXPECT_NEAR(alarms[0].closed_row(), 820, 10);
  EXPECT_GT(NamingScore(alarms[1], Numbered({3, 15})), 0.9);
  EXPECT_EQ(Names(alarms[2]), Numbered({40, 41}));
}

TEST(Reconfigure, FreesTheStateOfRetiredChannels) {
  const TestStream stream = BusyStream();
  Monitor monitor = *Monitor::Create(stream.config);
  monitor.Apply(stream.Slice({0, 1600}));
  const size_t full = monitor.Save().ByteSizeLong();
  monitor.Apply(Changed(monitor, [](auto& c) { c.mutable_channels()->DeleteSubrange(1, 20); }));
  EXPECT_LT(monitor.Save().ByteSizeLong(), full * 2 / 3);
  TestStream one(500, 1);
  one.SetTimes(1800, 1'700'000'000 + 1600 * 1800);
  one.Shift({450, 500}, {0, 1}, 20);
  Monitor restored = Monitor::Restore(monitor.Save()).value();
  restored.Apply(one.Slice({0, 500}));
  EXPECT_EQ(restored.Status().state(), v1::STATE_ALARM);
}

TEST(Channels, HaveTheirOwnTransforms) {
  TestStream stream(600, 2);
  stream.config.mutable_channels(0)->set_transform(v1::TRANSFORM_DIFF);
  stream.Change({1, 600}, {0, 1}, [&](double z, size_t row, size_t) {
    return stream.at(row - 1, 0) + z + (row < 550 ? 50 : 60);
  });
  const v1::NamedChannel channel = stream.Scan().at(0).channels(0);
  EXPECT_NEAR(channel.expected(), 50, 1);
  EXPECT_NEAR(channel.observed(), 60, 1);
}

TEST(Channels, HaveRulesForDirectionAndSize) {
  for (uint32_t seed = 0; seed < 10; ++seed) {
    TestStream stream(1600, 4, seed);
    stream.config.mutable_channels(0)->set_direction(v1::DIRECTION_UP);
    stream.config.mutable_channels(1)->set_min_shift(15);
    stream.Shift({400, 500}, {0, 1}, -9);
    stream.Shift({600, 700}, {1, 2}, 9);
    stream.Shift({1000, 1100}, {0, 1}, 9);
    stream.Shift({1300, 1400}, {1, 2}, -30);
    const std::vector<v1::Alarm> alarms = stream.Scan();
    ASSERT_EQ(alarms.size(), 2) << Summary(alarms);
    EXPECT_EQ(alarms[0].id(), 1);
    EXPECT_NEAR(alarms[0].opened_row(), 1000, 2);
    EXPECT_NEAR(alarms[1].opened_row(), 1300, 2);
  }
}

TEST(Maintenance, DoesNotTurnTheFaultBeingRepairedIntoTheNewNormal) {
  TestStream stream(1700, 4);
  v1::Maintenance& repair = *stream.config.add_maintenance();
  repair.set_start_row(1030);
  repair.set_end_row(1400);
  stream.Shift({1000, 1400}, {0, 1}, 10);
  const std::vector<v1::Alarm> alarms = stream.Scan();
  ASSERT_EQ(alarms.size(), 1) << Summary(alarms);
  EXPECT_EQ(alarms[0].close_reason(), v1::CLOSE_REASON_RECOVERED);
}

TEST(Maintenance, IsNeitherAlarmedOnNorLearned) {
  TestStream stream(1500, 8);
  stream.SetTimes(60);
  for (int i = 0; i < 4; ++i) stream.config.mutable_channels(i)->set_group("line/pump");
  v1::Maintenance& by_time = *stream.config.add_maintenance();
  by_time.mutable_start_time()->set_seconds(stream.times[400] / 1'000'000'000);
  by_time.mutable_end_time()->set_seconds(stream.times[1000] / 1'000'000'000);
  by_time.add_groups("line");
  v1::Maintenance& by_row = *stream.config.add_maintenance();
  by_row.set_start_row(1100);
  by_row.set_end_row(1110);
  stream.Shift({400, 1000}, {0, 4}, 8);
  stream.Shift({700, 720}, {6, 7}, 8);
  stream.Shift({1100, 1110}, {0, 8}, 50);
  stream.Shift({1200, 1300}, {0, 4}, 8);
  const std::vector<v1::Alarm> alarms = stream.Scan();
  ASSERT_EQ(alarms.size(), 2);
  EXPECT_EQ(Names(alarms[0]), Numbered({6, 7}));
  EXPECT_EQ(alarms[1].opened_row(), 1200);
}

}  // namespace
}  // namespace lockstep
