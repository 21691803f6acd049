// Rows that come over NATS subjects and MQTT, and alarms that leave on a subject.
#include <set>

#include "service/base/json.h"
#include "tests/cluster/fixture.h"

namespace lockstep {
namespace {

class Subjects : public testing::Test {
 protected:
  void Publish(const std::string& subject, const std::string& data) {
    ASSERT_EQ(broker_->Publish({subject, data}).status(), absl::OkStatus());
  }

  void PublishOverMqtt(const std::string& topic, const std::string& message) const {
    const ProgramResult outcome =
        Program({"mosquitto_pub", "-h", "127.0.0.1", "-p", cluster_.brokers.MqttPort(), "-q", "1",
                 "-t", topic, "-m", message})
            .Finish();
    ASSERT_EQ(outcome.exit_code, 0) << outcome.err;
  }

  bool Reaches(const std::string& stream, uint64_t rows) const {
    return Eventually(
        [&] { return client_.GetStatus(stream).value_or(v1::StreamStatus()).rows() >= rows; });
  }

  double Rejections() const {
    double count = 0;
    for (const ServerProcess& worker : cluster_.workers)
      count += Metric(worker, "lockstep_subject_rejections_total");
    return count;
  }

  TestCluster cluster_{1, 2};
  const Client client_{cluster_.Addresses()};
  const std::unique_ptr<jetstream::Broker> broker_ =
      jetstream::Broker::Connect(SettingsFor(cluster_.brokers)).value();
};

TEST_F(Subjects, ApplyEachBatchOnceAndInOrderThoughTheirReaderDies) {
  const EventfulStream rows = EventfulStream().WithStandardBaseline();
  const std::array streams = {"a", "b", "c", "d"};
  for (const char* stream : streams) ASSERT_TRUE(client_.CreateStream(stream, rows.config()).ok());
  ASSERT_TRUE(cluster_.Settle());
  for (size_t index = 0; index < 300; ++index) {
    // They have no sequence, so only the inbox keeps them from being applied twice.
    v1::Batch batch;
    const auto values = std::get<std::span<const double>>(rows.Batch(index).values);
    batch.mutable_packed()->set_width(rows.width());
    batch.mutable_packed()->set_doubles(values.data(), values.size_bytes());
    for (const char* stream : streams)
      Publish(std::string("lockstep.batch.") + stream, batch.SerializeAsString());
    if (index != 150) continue;
    ASSERT_TRUE(Reaches("a", 500));
    cluster_.workers[0].Stop(SIGKILL);
  }
  EXPECT_TRUE(
      Eventually([&] { return broker_->InfoOf("LOCKSTEP_INBOX").value().last_message == 0; }));
  for (const char* stream : streams) {
    EXPECT_EQ(client_.GetStatus(stream).value().rows(), 3000);
    ExpectUnbrokenAlarms(client_, stream, rows, 300);
  }
}

TEST_F(Subjects, SetAsideWhatIsMalformedAndGoOn) {
  ASSERT_TRUE(cluster_.Settle());
  Publish("lockstep.rows.line%201", "a,b\n1,2\n");
  const std::vector<std::pair<std::string, std::string>> malformed = {
      {"lockstep.rows.line%201", "{\"a\": "}, {"lockstep.rows.line%201", "a,z\n1,2\n"},
      {"lockstep.rows.line%201", ""},         {"lockstep.batch.line%201", "\xff\xff\r\n"},
      {"lockstep.batch.line%201", ""},        {"lockstep.value.line%201.a", "warm"},
      {"lockstep.value.line%201.a", "1"},     {"lockstep.value.line%201", "1"},
      {"lockstep.value.absent.a", "1"},       {"lockstep.rows.%ff", "a\n1\n"},
      {"lockstep.rows.greeting", "hello"}};
  for (const auto& [subject, data] : malformed) Publish(subject, data);
  Publish("lockstep.rows.line%201", R"({"b": 4, "a": 3})");
  ASSERT_TRUE(Reaches("line 1", 2));
  EXPECT_TRUE(Eventually([&] { return Rejections() == static_cast<double>(malformed.size()); }))
      << Rejections();
  EXPECT_EQ(client_.ListStreams().value().size(), 1);
  EXPECT_EQ(client_.GetStatus("line 1").value().rows(), 2);
  std::multiset<std::string> kept;
  for (size_t i = 0; i < malformed.size(); ++i)
    kept.insert(broker_->Get("LOCKSTEP_REJECTED", i + 1).value().data);
  for (const auto& [subject, data] : malformed) EXPECT_TRUE(kept.contains(data)) << data;
}

TEST_F(Subjects, SetAsideARowThatComesTooLateButNotOneThatIsHandedOverAgain) {
  ASSERT_TRUE(cluster_.Settle());
  for (const char* time :
       {"1700000001", "1700000002", "1700000002", "1700000000", "4102444800", "1700000003"})
    Publish("lockstep.rows.s", std::string(R"({"a": 1, "time": )") + time + "}");
  // A row that comes twice loses nothing, unless it differs.
  Publish("lockstep.rows.s", R"({"a": 2, "time": 1700000003})");
  ASSERT_TRUE(Eventually([&] { return Rejections() >= 3; }));
  ASSERT_TRUE(Reaches("s", 3));
  // So many that some are applied and still in the inbox when its reader dies.
  for (int row = 4; row < 900; ++row)
    Publish("lockstep.rows.s", R"({"a": 1, "time": )" + std::to_string(1'700'000'000 + row) + "}");
  ASSERT_TRUE(Reaches("s", 100));
  cluster_.workers[0].Stop(SIGKILL);
  EXPECT_TRUE(
      Eventually([&] { return broker_->InfoOf("LOCKSTEP_INBOX").value().last_message == 0; }));
  EXPECT_EQ(client_.GetStatus("s").value().rows(), 899);
  EXPECT_EQ(broker_->InfoOf("LOCKSTEP_REJECTED").value().last_message, 3);
}

TEST_F(Subjects, TakeSensorsOverMqttAndPublishTheirAlarms) {
  v1::FeedSettings feed;
  feed.mutable_interval()->set_seconds(1);
  ASSERT_TRUE(client_.CreateStream("pump.1", StandardConfig(2), feed).ok());
  Program subscriber({"mosquitto_sub", "-h", "127.0.0.1", "-p", cluster_.brokers.MqttPort(), "-t",
                      "lockstep/alarms/#", "-v", "-C", "1", "-W", "60"});
  PublishOverMqtt("lockstep/rows/boiler",
                  R"({"time": "2024-05-01T10:00:00Z", "heat": 71.5, "flow": 3})");
  PublishOverMqtt("lockstep/rows/boiler",
                  R"({"time": "2024-05-01T10:00:01Z", "heat": 71.7, "flow": 3})");
  ASSERT_TRUE(Reaches("boiler", 2));
  EXPECT_EQ(client_.GetStatus("boiler").value().channels(), 2);

  PublishOverMqtt("lockstep/value/pump/1/c1", "50");
  const ProgramResult heard = subscriber.Finish();
  ASSERT_THAT(heard.out, testing::StartsWith("lockstep/alarms/pump/1 "));
  v1::Notification notification;
  ASSERT_EQ(FromJson(heard.out.substr(heard.out.find(' ')), notification), absl::OkStatus());
  EXPECT_EQ(notification.stream(), "pump.1");
  EXPECT_EQ(notification.event().alarm().channels(0).name(), "c1");
}

}  // namespace
}  // namespace lockstep
