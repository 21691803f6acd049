#include "service/streams/alarm_history.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <vector>

namespace lockstep {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr bool kOpen = false;
constexpr bool kClosed = true;
constexpr size_t kNoLimit = 1'000'000;

// Each event has a little over 1,000 bytes.
void Append(AlarmHistory& history, uint64_t id, bool closed, double rarity = 0) {
  v1::AlarmEvent event;
  event.set_revision(history.revision() + 1);
  event.mutable_alarm()->set_id(id);
  event.mutable_alarm()->set_rarity(rarity);
  event.mutable_alarm()->add_groups(std::string(1000, 'g'));
  if (closed) event.mutable_alarm()->set_closed_row(1);
  history.Append(event);
}

std::vector<uint64_t> Ids(const AlarmListing& listing) {
  std::vector<uint64_t> ids;
  ids.reserve(listing.alarms.size());
  for (const v1::Alarm& alarm : listing.alarms) ids.push_back(alarm.id());
  return ids;
}

TEST(AlarmHistory, KeepsEveryEventAndTheLatestStateOfEachAlarm) {
  AlarmHistory history;
  EXPECT_FALSE(history.Event(1).ok());
  Append(history, 1, kOpen);
  Append(history, 2, kOpen);
  Append(history, 1, kClosed);
  const AlarmListing listing = history.List(0, kNoLimit, kNoLimit);
  ASSERT_THAT(Ids(listing), ElementsAre(1, 2));
  EXPECT_TRUE(listing.alarms[0].has_closed_row());
  EXPECT_EQ(listing.revision, 3);
  EXPECT_FALSE(history.Event(1).value().alarm().has_closed_row());
  EXPECT_EQ(history.Event(2).value().alarm().id(), 2);
  EXPECT_FALSE(history.Event(4).ok());
}

TEST(AlarmHistory, LimitsAListingByCountAndByBytes) {
  AlarmHistory history;
  for (uint64_t id = 1; id <= 4; ++id) Append(history, id, kOpen);
  EXPECT_THAT(Ids(history.List(0, 2, kNoLimit)), ElementsAre(1, 2));
  EXPECT_TRUE(history.List(0, 2, kNoLimit).more);
  EXPECT_FALSE(history.List(2, 2, kNoLimit).more);
  EXPECT_THAT(Ids(history.List(1, kNoLimit, 2500)), ElementsAre(2, 3));
  EXPECT_THAT(Ids(history.List(1, kNoLimit, 1)), ElementsAre(2));
}

TEST(AlarmHistory, DropsTheOldestButNoOpenAlarm) {
  for (const HistoryLimits limits :
       {HistoryLimits{.events = 3, .alarms = 3}, HistoryLimits{.bytes = 3500}}) {
    AlarmHistory history(limits);
    Append(history, 1, kOpen);
    for (uint64_t id = 2; id <= 6; ++id) {
      Append(history, id, kOpen);
      Append(history, id, kClosed);
    }
    const AlarmListing listing = history.List(0, kNoLimit, kNoLimit);
    EXPECT_THAT(Ids(listing), ElementsAre(1, 5, 6));
    EXPECT_EQ(listing.dropped_alarms, 3);
    EXPECT_EQ(history.Event(9).value().revision(), 9);
    EXPECT_THAT(history.Event(8).status().ToString(),
                HasSubstr("OUT_OF_RANGE: revision 8 is not kept: the oldest revision is 9"));
  }
}

TEST(AlarmHistory, ListsByRarityWithTiesInOrderOfId) {
  AlarmHistory history;
  uint64_t id = 0;
  for (const double rarity : {0., 5., 0., 7., 5.}) Append(history, ++id, kOpen, rarity);
  Append(history, 3, kClosed, 6);
  const AlarmListing first = history.ListByRarity({}, 3, kNoLimit);
  EXPECT_THAT(Ids(first), ElementsAre(4, 3, 2));
  EXPECT_TRUE(first.more);
  const AlarmListing rest = history.ListByRarity({.rarity = 5, .id = 2}, 3, kNoLimit);
  EXPECT_THAT(Ids(rest), ElementsAre(5, 1));
  EXPECT_FALSE(rest.more);
}

v1::AlarmEvent Wide(const AlarmHistory& history, uint64_t id, bool closed) {
  v1::AlarmEvent event;
  event.set_revision(history.revision() + 1);
  event.mutable_alarm()->set_id(id);
  for (int i = 0; i < 5000; ++i) event.mutable_alarm()->add_channels()->set_name(std::to_string(i));
  if (closed) event.mutable_alarm()->set_closed_row(1);
  return event;
}

TEST(AlarmHistory, AWideAlarmHasSmallEventsAndEvictsNoOther) {
  AlarmHistory history({.bytes = 20'000, .wide_alarms = 2});
  Append(history, 1, kClosed);
  history.Append(Wide(history, 2, kOpen));
  for (uint64_t id = 3; id <= 5; ++id) history.Append(Wide(history, id, kClosed));
  EXPECT_THAT(Ids(history.List(0, kNoLimit, kNoLimit)), ElementsAre(1, 2, 3, 4, 5));
  EXPECT_EQ(history.Event(5).value().alarm().channels_size(), 100);
  EXPECT_EQ(history.Event(5).value().alarm().unlisted_channels(), 4900);

  AlarmHistory restored;
  for (const auto& [revision, bytes] : history.TakeNewEvents()) {
    v1::AlarmEvent event;
    ASSERT_TRUE(event.ParseFromString(bytes));
    restored.Append(event);
  }
  for (const auto& [id, listed] : {std::pair(2, 5000), {3, 100}, {4, 100}, {5, 5000}}) {
    EXPECT_EQ(history.Alarm(id).value().channels_size(), listed) << id;
    EXPECT_EQ(restored.Alarm(id).value().channels_size(), listed) << id;
  }
}

TEST(AlarmHistory, KeepsAPageUntilItIsSent) {
  AlarmHistory history({.events = 2, .unsent_pages = 2});
  const auto add = [&](v1::Paging paging) {
    v1::AlarmEvent event;
    event.set_revision(history.revision() + 1);
    event.set_paging(paging);
    history.Append(event);
  };
  for (const v1::Paging paging : {v1::PAGING_NONE, v1::PAGING_PAGE, v1::PAGING_NONE,
                                  v1::PAGING_RESOLVE, v1::PAGING_PAGE, v1::PAGING_PAGE})
    add(paging);
  const auto next = [&](uint64_t revision) {
    return history.EventAfter(revision).value_or(v1::AlarmEvent()).revision();
  };
  EXPECT_THAT((std::vector{next(0), next(2), next(4), next(6)}), ElementsAre(2, 4, 5, 0));
  EXPECT_THAT(history.TakeDroppedEvents(), ElementsAre(1, 3));
  history.MarkSent(2);
  EXPECT_THAT(history.TakeDroppedEvents(), ElementsAre(2));
  add(v1::PAGING_NONE);
  EXPECT_EQ(history.last_lost_page(), 0);
  add(v1::PAGING_NONE);
  EXPECT_EQ(history.last_lost_page(), 4);
}

}  // namespace
}  // namespace lockstep
