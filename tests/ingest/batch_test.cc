#include "service/ingest/batch.h"

#include <gmock/gmock.h>
#include <google/protobuf/text_format.h>
#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "service/base/time.h"
#include "service/ingest/time_rules.h"

namespace lockstep {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr int64_t kSecond = 1'000'000'000;
constexpr Time kNow(1000s);

template <typename Message>
Message Parse(const std::string& text) {
  Message message;
  EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(text, &message)) << text;
  return message;
}

template <typename Value>
std::string Bytes(const std::vector<Value>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(Value)};
}

std::vector<double> Values(const CheckedBatch& batch) {
  return std::visit([](auto values) { return std::vector<double>(values.begin(), values.end()); },
                    batch.rows().values);
}

class BatchTest : public ::testing::Test {
 protected:
  absl::StatusOr<CheckedBatch> Check() {
    return CheckedBatch::Check(batch_, config_, position_, kNow);
  }

  // Packed rows of doubles 0, 1, 2, ... at the given times in seconds.
  void PackAt(const std::vector<int64_t>& seconds) {
    v1::PackedRows& packed = *batch_.mutable_packed();
    packed.Clear();
    packed.set_width(3);
    std::vector<double> values(3 * seconds.size());
    for (size_t i = 0; i < values.size(); ++i) values[i] = static_cast<double>(i);
    packed.set_doubles(Bytes(values));
    for (const int64_t second : seconds) packed.add_times(second * kSecond);
  }

  std::string Error() { return Check().status().ToString(); }
  std::string ErrorOf(const std::string& batch) {
    batch_ = Parse<v1::Batch>(batch);
    return Error();
  }

  v1::StreamConfig config_ =
      Parse<v1::StreamConfig>("channels {name: 'a'} channels {name: 'b'} channels {name: 'c'}");
  StreamPosition position_;
  v1::Batch batch_;
};

TEST_F(BatchTest, UsesPackedValuesInPlace) {
  PackAt({1, 2});
  *batch_.mutable_channels() = Parse<v1::Batch>("channels: ['a', 'b', 'c']").channels();
  const CheckedBatch checked = Check().value();
  EXPECT_THAT(Values(checked), ElementsAre(0, 1, 2, 3, 4, 5));
  EXPECT_EQ(static_cast<const void*>(std::get<0>(checked.rows().values).data()),
            batch_.packed().doubles().data());
}

TEST_F(BatchTest, ReadsTypedRowsAndTheirTimes) {
  batch_ = Parse<v1::Batch>(
      "rows {values: [1, 2, 3] time {seconds: 5 nanos: 7}} rows {values: [4, 5, 6] time {seconds: "
      "6}}");
  const CheckedBatch checked = Check().value();
  EXPECT_THAT(Values(checked), ElementsAre(1, 2, 3, 4, 5, 6));
  ASSERT_EQ(checked.rows().times.size(), 2);
  EXPECT_EQ(checked.rows().times[0], 5 * kSecond + 7);
}

TEST_F(BatchTest, PutsColumnsInTheStreamsOrder) {
  batch_ = Parse<v1::Batch>("channels: ['c', 'a', 'b'] packed {width: 3}");
  batch_.mutable_packed()->set_floats(Bytes<float>({3, 1, 2, 6, 4, 5}));
  EXPECT_THAT(Values(Check().value()), ElementsAre(1, 2, 3, 4, 5, 6));
}

TEST_F(BatchTest, RefusesWrongChannelNames) {
  EXPECT_THAT(ErrorOf("channels: ['a', 'b', 'x\\n']"), HasSubstr(R"(no channel "x\n")"));
  EXPECT_THAT(ErrorOf("channels: ['a', 'b', 'a']"), HasSubstr(R"(channel "a" twice)"));
  EXPECT_THAT(ErrorOf("channels: ['c', 'a']"), HasSubstr(R"(lacks channel "b")"));
}

TEST_F(BatchTest, RefusesWrongShapes) {
  position_.rows = 10;
  EXPECT_EQ(ErrorOf("rows {values: [1, 2, 3]} rows {values: [1, 2]}"),
            "INVALID_ARGUMENT: row 1 of the batch (row 11 of the stream): "
            "it has 2 values, but the stream has 3 channels");
  EXPECT_THAT(ErrorOf("packed {width: 2 floats: '0000111122223333aaaabbbb'}"),
              HasSubstr("it has 2 values"));
  EXPECT_THAT(ErrorOf("packed {width: 3 floats: '0000111122223'}"),
              HasSubstr("row 11 of the stream): it is cut short"));
  EXPECT_THAT(ErrorOf("packed {width: 3 floats: '000011112222' times: [1, 2]}"),
              HasSubstr("1 row but 2 times"));
  EXPECT_THAT(ErrorOf("rows {values: [1, 2, 3]} packed {width: 3}"), HasSubstr("not both"));
}

TEST_F(BatchTest, RefusesOneRowPastTheLimit) {
  batch_.mutable_packed()->set_width(3);
  std::string& bytes = *batch_.mutable_packed()->mutable_floats();
  bytes.resize(kMaxBatchValues / 3 * 3 * sizeof(float));
  EXPECT_TRUE(Check().ok());
  bytes.resize(bytes.size() + 3 * sizeof(float));
  EXPECT_THAT(Error(), HasSubstr("RESOURCE_EXHAUSTED: the batch has 1398102 rows"));
}

TEST_F(BatchTest, SkipsRowsThatTheStreamHas) {
  PackAt({1, 2, 3});
  batch_.set_sequence(10);
  position_ = {12, Time(2s)};
  const CheckedBatch overlap = Check().value();
  EXPECT_EQ(overlap.skipped_rows(), 2);
  EXPECT_THAT(Values(overlap), ElementsAre(6, 7, 8));
  ASSERT_EQ(overlap.rows().times.size(), 1);
  EXPECT_EQ(overlap.rows().times[0], 3 * kSecond);

  position_ = {50, Time(40s)};
  const CheckedBatch old = Check().value();
  EXPECT_EQ(old.skipped_rows(), 3);
  EXPECT_EQ(old.new_rows(), 0);
}

TEST_F(BatchTest, RefusesNewRowsUnderOldNumbers) {
  PackAt({21, 22});
  batch_.set_sequence(0);
  position_ = {20, Time(20s)};
  EXPECT_THAT(Error(), HasSubstr("no retry"));
  position_ = {1, Time(25s)};
  EXPECT_THAT(Error(), HasSubstr("no retry"));
}

TEST_F(BatchTest, RefusesAGap) {
  position_.rows = 4;
  EXPECT_EQ(ErrorOf("sequence: 5 rows {values: [1, 2, 3]}"),
            "OUT_OF_RANGE: sequence 5 would leave a gap: the stream's next row is 4");
}

TEST_F(BatchTest, RefusesTimesOutOfOrder) {
  position_ = {7, Time(10s)};
  PackAt({10});
  EXPECT_THAT(Error(), HasSubstr("(row 7 of the stream): its time 1970-01-01T00:00:10Z repeats"));
  PackAt({11, 13, 12});
  EXPECT_THAT(Error(), HasSubstr("(row 9 of the stream): its time 1970-01-01T00:00:12Z runs "
                                 "backwards from 1970-01-01T00:00:13Z"));
  const int64_t latest = ToNanos(kNow + kFurthestAhead) / kSecond;
  PackAt({11, latest});
  EXPECT_TRUE(Check().ok());
  PackAt({11, latest + 1});
  EXPECT_THAT(Error(), HasSubstr("far in the future"));
  EXPECT_THAT(ErrorOf("rows {values: [1, 2, 3] time {seconds: 253402300799}}"),
              HasSubstr("between 1678 and 2261"));
}

TEST_F(BatchTest, NeedsTimesOnAllRowsOrNone) {
  EXPECT_THAT(ErrorOf("rows {values: [1, 2, 3] time {}} rows {values: [1, 2, 3]}"),
              HasSubstr("(row 1 of the stream): either every row"));
  position_ = {1, std::nullopt};
  EXPECT_THAT(ErrorOf("rows {values: [1, 2, 3] time {}}"), HasSubstr("rows have none"));
  position_ = {1, Time(1s)};
  EXPECT_THAT(ErrorOf("rows {values: [1, 2, 3]}"), HasSubstr("rows have times"));
  EXPECT_EQ(ErrorOf(""), "OK");
}

TEST_F(BatchTest, NeedsTimesForADuration) {
  config_.mutable_settings()->mutable_relearn_after()->mutable_time()->set_seconds(60);
  EXPECT_THAT(ErrorOf("rows {values: [1, 2, 3]}"), HasSubstr("relearn_after is a duration"));
  EXPECT_EQ(ErrorOf("rows {values: [1, 2, 3] time {}}"), "OK");
}

}  // namespace
}  // namespace lockstep
