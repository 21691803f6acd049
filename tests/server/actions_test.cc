// What pages, and what people can do about it: acknowledgements, silences, staleness and updates.
#include <google/protobuf/text_format.h>
#include <google/protobuf/util/time_util.h>

#include <limits>
#include <random>
#include <string>
#include <vector>

#include "service/base/time.h"
#include "tests/server/fixture.h"

namespace lockstep {
namespace {

using google::protobuf::util::TimeUtil;
using ::testing::ElementsAre;
using ::testing::IsEmpty;
using enum absl::StatusCode;

// Adds the stream's name to a request in text form.
template <typename Request>
Request For(const std::string& stream, const std::string& text) {
  Request request;
  EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(text, &request)) << text;
  request.set_stream(stream);
  return request;
}

std::string Summary(const v1::AlarmEvent& event) {
  return v1::AlarmEvent::Kind_Name(event.kind()).substr(5) + " " +
         v1::Paging_Name(event.paging()).substr(7);
}

// The stream "p" has learned 16 noisy channels. c0 and c1 are in plant/pump, and c2 in plant/fan.
class ActionTest : public ServerTest {
 protected:
  void SetUp() override {
    ServerTest::SetUp();
    v1::StreamConfig config = StandardConfig();
    config.mutable_settings()->set_baseline(v1::BASELINE_LEARN);
    config.mutable_settings()->mutable_false_alarm_every()->set_rows(1'000'000'000);
    for (int i = 0; i < 3; ++i)
      config.mutable_channels(i)->set_group(i < 2 ? "plant/pump" : "plant/fan");
    ASSERT_TRUE(client_.CreateStream("p", config).ok());
  }

  // Noise. With a shift, c0 and c1 move by it and the rest are missing, so no other can be named.
  std::vector<double> Noise(size_t rows, double shift = 0, size_t width = kWidth) {
    std::vector<double> values(rows * width, std::numeric_limits<double>::quiet_NaN());
    for (size_t i = 0; i < values.size(); ++i) {
      if (shift == 0 || i % width < 2) values[i] = normal_(random_) + shift;
    }
    return values;
  }

  void Feed(size_t rows, double shift = 0) {
    ASSERT_TRUE(client_.Push("p", {kWidth}, RowsOf(Noise(rows, shift))).ok());
  }

  // Rows a minute apart, of which the last is `minutes_ago`.
  void FeedTimed(const std::vector<double>& values, int64_t minutes_ago) {
    std::vector<int64_t> times(values.size() / kWidth);
    for (size_t i = 0; i < times.size(); ++i) {
      times[i] = ToNanos(start_ - std::chrono::minutes(minutes_ago + times.size() - 1 - i));
    }
    ASSERT_TRUE(client_.Push("p", {kWidth}, RowsOf(values, times)).ok());
  }

  void RaiseAlarm() {
    Feed(400);
    Feed(10, 12);
  }

  // The events since the last call, by resuming a watch, without the updates that ask for nothing.
  std::vector<std::string> News() {
    const uint64_t latest = Status().revision();
    Watch watch = client_.StartWatch("p", seen_);
    std::vector<std::string> news;
    while (seen_ < latest) {
      const v1::AlarmEvent event = watch.Next().value().event();
      EXPECT_EQ(event.revision(), ++seen_);
      if (event.kind() != v1::AlarmEvent::KIND_UPDATED || event.paging() == v1::PAGING_PAGE) {
        news.push_back(Summary(event));
      }
    }
    return news;
  }

  v1::StreamStatus Status() { return client_.GetStatus("p").value(); }
  absl::StatusOr<v1::Silence> Silence(const std::string& text) {
    return client_.CreateSilence(For<v1::CreateSilenceRequest>("p", text));
  }
  absl::StatusOr<v1::Stream> Update(const std::string& text, const std::string& stream = "p") {
    return client_.UpdateStream(For<v1::UpdateStreamRequest>(stream, text));
  }
  void SetStaleAfter(const std::string& duration) {
    ASSERT_TRUE(
        Update("update_mask {paths: 'feed.stale_after'} feed {stale_after {" + duration + "}}")
            .ok());
  }

  const Time start_ = Now();
  std::mt19937 random_{1};
  std::normal_distribution<double> normal_;
  uint64_t seen_ = 0;
};

TEST_F(ActionTest, AnAlarmPagesOnceAndKeepsItsAcknowledgement) {
  RaiseAlarm();
  EXPECT_EQ(client_.Acknowledge("p", 1, "on it").value().acknowledgement().note(), "on it");
  ASSERT_TRUE(client_.Acknowledge("p", 1, "on it").ok());
  Feed(200);
  EXPECT_THAT(News(), ElementsAre("OPENED PAGE", "ACKNOWLEDGED NONE", "CLOSED RESOLVE"));
  EXPECT_EQ(client_.ListAlarms("p").value().alarms(0).acknowledgement().note(), "on it");
  ASSERT_TRUE(client_.Acknowledge("p", 1, "a loose wire").ok());
  EXPECT_EQ(client_.GetAlarm("p", 1).value().acknowledgement().note(), "a loose wire");
  EXPECT_THAT(client_.Acknowledge("p", 2), Fails(kNotFound, "no alarm 2"));
  EXPECT_THAT(client_.Acknowledge("p", 1, std::string(1025, 'x')), Fails(kInvalidArgument, "1024"));
}

TEST_F(ActionTest, AnAlarmThatOutlastsItsSilencesPagesAtTheirEnd) {
  ASSERT_TRUE(Silence("duration {seconds: 3600} groups: 'plant'").ok());
  RaiseAlarm();
  EXPECT_THAT(News(), ElementsAre("SILENCE_STARTED NONE", "OPENED SILENCED"));
  EXPECT_EQ(Status().state(), v1::STATE_ALARM);
  ASSERT_TRUE(Silence("duration {seconds: 3600} channels: 'c0'").ok());
  ASSERT_TRUE(Silence("duration {seconds: 3600} channels: 'c1'").ok());
  ASSERT_TRUE(client_.DeleteSilence("p", 1).ok());
  EXPECT_THAT(News(),
              ElementsAre("SILENCE_STARTED NONE", "SILENCE_STARTED NONE", "SILENCE_ENDED NONE"));
  EXPECT_EQ(client_.ListSilences("p").value().silences_size(), 2);
  ASSERT_TRUE(client_.DeleteSilence("p", 3).ok());
  EXPECT_THAT(News(), ElementsAre("SILENCE_ENDED NONE", "RELEASED PAGE"));
}

TEST_F(ActionTest, ASilenceEndsByItself) {
  Watch watch = client_.StartWatch("p");
  ASSERT_TRUE(Silence("duration {nanos: 20000000}").ok());
  EXPECT_EQ(Summary(watch.Next().value().event()), "SILENCE_STARTED NONE");
  EXPECT_EQ(Summary(watch.Next().value().event()), "SILENCE_ENDED NONE");
  RaiseAlarm();
  EXPECT_EQ(Summary(watch.Next().value().event()), "OPENED PAGE");
}

TEST_F(ActionTest, AnAlarmThatEndsOrIsAcknowledgedInASilenceNeverPages) {
  ASSERT_TRUE(Silence("duration {seconds: 3600}").ok());
  RaiseAlarm();
  RaiseAlarm();
  ASSERT_TRUE(client_.Acknowledge("p", 2).ok());
  ASSERT_TRUE(client_.DeleteSilence("p", 1).ok());
  EXPECT_THAT(News(), ElementsAre("SILENCE_STARTED NONE", "OPENED SILENCED", "CLOSED NONE",
                                  "OPENED SILENCED", "ACKNOWLEDGED NONE", "SILENCE_ENDED NONE"));
}

TEST_F(ActionTest, RefusesASilenceThatWouldDoNothing) {
  EXPECT_THAT(Silence(""), Fails(kInvalidArgument, "above 0"));
  EXPECT_THAT(Silence("duration {seconds: 99999999999}"), Fails(kInvalidArgument, "10 years"));
  EXPECT_THAT(Silence("duration {seconds: 1} groups: 'pla'"), Fails(kInvalidArgument, "no group"));
  EXPECT_THAT(Silence("duration {seconds: 1} channels: 'x'"),
              Fails(kInvalidArgument, "no channel"));
  EXPECT_THAT(client_.DeleteSilence("p", 1), Fails(kNotFound, "no silence 1"));
  EXPECT_THAT(News(), IsEmpty());
}

TEST_F(ActionTest, HistoryPagesNobodyUnlessAnAlarmLastsIntoThePresent) {
  FeedTimed(Noise(400), 400);
  EXPECT_EQ(Status().state(), v1::STATE_STALE);
  EXPECT_EQ(Status().feed().phase(), v1::FeedStatus::PHASE_HISTORY);
  std::vector<double> rest = Noise(10, 12);
  for (const auto& part : {Noise(370), Noise(20, 12)})
    rest.insert(rest.end(), part.begin(), part.end());
  FeedTimed(rest, 0);
  const std::vector<std::string> news = News();
  ASSERT_THAT(news, ElementsAre("OPENED HISTORY", "CLOSED NONE", "OPENED HISTORY",
                                testing::EndsWith(" PAGE")));
  EXPECT_EQ(Status().feed().phase(), v1::FeedStatus::PHASE_LIVE);
}

TEST_F(ActionTest, LiveRowsAfterHistoryAreWatchedAtOnce) {
  FeedTimed(Noise(400), 100);
  FeedTimed(Noise(3, 12), 0);
  EXPECT_THAT(News(), ElementsAre("OPENED PAGE"));
}

TEST_F(ActionTest, AStoppedFeedTurnsStaleAndResumes) {
  Feed(400);
  EXPECT_EQ(Status().state(), v1::STATE_OK);
  Watch watch = client_.StartWatch("");
  SetStaleAfter("nanos: 50000000");
  EXPECT_EQ(Summary(watch.Next().value().event()), "STALE PAGE");
  SetStaleAfter("seconds: 3600");
  ASSERT_TRUE(client_.Push("p", {.width = kWidth, .sequence = 0}, RowsOf(Noise(1))).ok());
  EXPECT_EQ(Status().state(), v1::STATE_STALE) << "a retry is no new row";
  Feed(1);
  EXPECT_EQ(Summary(watch.Next().value().event()), "RESUMED RESOLVE");
  EXPECT_EQ(Status().state(), v1::STATE_OK);
  EXPECT_EQ(client_.ListAlarms("p").value().alarms_size(), 0);
}

TEST_F(ActionTest, AStopInASilencePagesAtItsEnd) {
  ASSERT_TRUE(Silence("duration {seconds: 3600}").ok());
  SetStaleAfter("nanos: 1");
  ASSERT_TRUE(client_.DeleteSilence("p", 1).ok());
  EXPECT_THAT(News(), ElementsAre("SILENCE_STARTED NONE", "STALE SILENCED", "SILENCE_ENDED NONE",
                                  "STALE PAGE"));
}

v1::Tick TickAt(const std::string& channel, Time time, double value) {
  v1::Tick tick;
  tick.set_channel(channel);
  *tick.mutable_time() = ToTimestamp(time);
  tick.set_value(value);
  return tick;
}

TEST_F(ActionTest, TicksBecomeRowsAndLateOnesAreCounted) {
  const std::vector<v1::Tick> ticks = {TickAt("c3", Time(150min), 9), TickAt("c0", Time(), 0.1)};
  EXPECT_THAT(client_.PushTicks("s", ticks), Fails(kFailedPrecondition, "no interval"));
  ASSERT_TRUE(Update("update_mask {paths: 'feed'} feed {interval {seconds: 3600}}", "s").ok());
  Ingest ingest = client_.StartIngest("s");
  ASSERT_TRUE(ingest.SendTicks(ticks).ok());
  ASSERT_TRUE(ingest.SendTicks(ticks).ok());
  const v1::Ack ack = ingest.Finish().value();
  EXPECT_EQ(ack.rows(), 1);
  EXPECT_EQ(ack.accepted_ticks(), 3);
  EXPECT_EQ(ack.late_ticks(), 1);
  EXPECT_EQ(client_.GetStatus("s").value().feed().late_ticks(), 1);
  const std::vector<int64_t> later = {ToNanos(Time(200min))};
  EXPECT_THAT(client_.Push("s", {kWidth}, RowsOf(Blanks(1), later)),
              Fails(kFailedPrecondition, "ticks are waiting"));

  ASSERT_TRUE(Update("update_mask {paths: 'feed'}", "s").ok());
  const v1::Alarm alarm = client_.GetAlarm("s", 1).value();
  EXPECT_EQ(alarm.channels(0).name(), "c3");
  EXPECT_EQ(alarm.opened_time(), ToTimestamp(Time(120min)));
}

TEST_F(ActionTest, TheLastIntervalBecomesARowWithoutFurtherTicks) {
  v1::FeedSettings feed;
  *feed.mutable_interval() = *feed.mutable_straggler_wait() = TimeUtil::MillisecondsToDuration(10);
  ASSERT_TRUE(client_.CreateStream("t", StandardConfig(), feed).ok());
  Watch watch = client_.StartWatch("t");
  ASSERT_TRUE(client_.PushTicks("t", {{TickAt("c3", Now(), 9)}}).ok());
  EXPECT_EQ(watch.Next().value().event().alarm().channels(0).name(), "c3");
}

TEST_F(ActionTest, AnUpdateChangesWhatItsMaskNamesAndKeepsTheBaseline) {
  Feed(400);
  const v1::Settings settings =
      Update(
          "update_mask {paths: 'config.settings.relearn_after'} "
          "config {settings {relearn_after {rows: 77} timezone: 'Asia/Tokyo'}}")
          .value()
          .config()
          .settings();
  EXPECT_EQ(settings.relearn_after().rows(), 77);
  EXPECT_EQ(settings.timezone(), "UTC");
  EXPECT_EQ(settings.false_alarm_every().rows(), 1'000'000'000);
  Feed(10, 12);
  EXPECT_THAT(News(), ElementsAre("OPENED PAGE"));
}

TEST_F(ActionTest, ABadUpdateChangesNothing) {
  Feed(1);
  const std::string before = client_.GetStream("p").value().DebugString();
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"config {settings {warmup: 99}}", "update_mask must name"},
      {"update_mask {paths: 'layout'}", "\"layout\""},
      {"update_mask {paths: 'config.settings.speed'}", "speed"},
      {"update_mask {paths: 'config.channels'}", "channels"},
      {"retire_channels: ['c0', 'x']", "no channel \"x\""},
      {"update_mask {paths: 'feed'} feed {stale_after {seconds: -1}}", "stale_after"},
      {"update_mask {paths: 'feed'} feed {interval {seconds: 1}}", "no times"},
      {"update_mask {paths: 'config.settings'} config {settings {cycle {time {seconds: 60}}}}",
       "no times"},
      {"add_maintenance {start_time {seconds: 1}}", "no times"}};
  for (const auto& [request, cause] : cases) {
    EXPECT_THAT(Update(request), Fails(kInvalidArgument, cause)) << request;
  }
  EXPECT_EQ(client_.GetStream("p").value().DebugString(), before);
}

TEST_F(ActionTest, AnAlarmSurvivesOtherChannelsComingAndGoing) {
  RaiseAlarm();
  EXPECT_EQ(Update("retire_channels: 'c15' put_channels {name: 'x'} put_channels {name: 'y'}")
                .value()
                .layout(),
            2);
  ASSERT_TRUE(client_.Push("p", {kWidth + 1}, RowsOf(Noise(5, 12, kWidth + 1))).ok());
  EXPECT_THAT(Status().open_alarm_ids(), ElementsAre(1));
  ASSERT_TRUE(Update("retire_channels: ['c0', 'c1']").ok());
  EXPECT_EQ(client_.GetAlarm("p", 1).value().close_reason(), v1::CLOSE_REASON_RETIRED);
  EXPECT_THAT(News(), ElementsAre("OPENED PAGE", "CLOSED RESOLVE"));
}

TEST_F(ActionTest, AnUpdateNeverPutsValuesUnderTheWrongChannels) {
  RowLayout named{.width = kWidth};
  for (size_t i = 0; i < kWidth; ++i) named.channels.push_back("c" + std::to_string(i));
  Ingest by_name = client_.StartIngest("s", named);
  Ingest by_position = client_.StartIngest("s", {kWidth});
  ASSERT_TRUE(by_name.Flush().ok());
  ASSERT_TRUE(by_position.Flush().ok());
  // This moves c0 to the end.
  ASSERT_TRUE(Update("retire_channels: 'c0' put_channels {name: 'c0'}", "s").ok());

  std::vector<double> row = Blanks(1);
  row[1] = 9;
  by_position.Send(RowsOf(row)).IgnoreError();
  EXPECT_THAT(by_position.Finish(), Fails(kFailedPrecondition, "channels have changed"));
  for (const uint64_t version : {0, 1}) {
    EXPECT_THAT(client_.Push("s", {.width = kWidth, .version = version}, RowsOf(row)),
                Fails(kFailedPrecondition, "set `layout` to 2"));
  }
  ASSERT_TRUE(by_name.Send(RowsOf(row)).ok());
  EXPECT_EQ(by_name.Finish().value().rows(), 1);
  EXPECT_EQ(client_.GetAlarm("s", 1).value().channels(0).name(), "c1");
  EXPECT_TRUE(client_.Push("s", {.width = kWidth, .version = 2}, RowsOf(Blanks(1))).ok());
}

TEST_F(ActionTest, MaintenanceRaisesNoAlarm) {
  ASSERT_TRUE(Update("add_maintenance {start_row: 400 end_row: 410 groups: 'plant/pump'}").ok());
  RaiseAlarm();
  EXPECT_THAT(News(), IsEmpty());
  Feed(10, 12);
  EXPECT_THAT(News(), ElementsAre("OPENED PAGE"));
}

TEST_F(ActionTest, AcceptingMakesThePresentNormal) {
  RaiseAlarm();
  EXPECT_THAT(client_.AcceptNormal("p", 0), Fails(kNotFound, "no alarm 0"));
  EXPECT_THAT(client_.AcceptNormal("p", 1).value().open_alarm_ids(), IsEmpty());
  EXPECT_EQ(client_.GetAlarm("p", 1).value().close_reason(), v1::CLOSE_REASON_ACCEPTED);
  EXPECT_THAT(client_.AcceptNormal("p", 1), Fails(kFailedPrecondition, "is closed"));
  Feed(400, 12);
  EXPECT_THAT(News(), ElementsAre("OPENED PAGE", "CLOSED RESOLVE"));
  Feed(10, 24);
  ASSERT_TRUE(client_.AcceptNormal("p", std::nullopt).ok());
  EXPECT_THAT(News(), ElementsAre("OPENED PAGE", "CLOSED RESOLVE"));
  EXPECT_THAT(client_.AcceptNormal("s", std::nullopt), Fails(kFailedPrecondition, "standard"));
}

}  // namespace
}  // namespace lockstep
