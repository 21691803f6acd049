// The life of the server and its streams, and how rows get in.
#include <thread>
#include <vector>

#include "tests/server/fixture.h"

namespace lockstep {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;
using enum absl::StatusCode;

TEST_F(ServerTest, CreatesAndGetsStreams) {
  EXPECT_EQ(client_.GetStream("s").value().config().settings().timezone(), "UTC");
  EXPECT_THAT(client_.CreateStream("s", StandardConfig()), Fails(kAlreadyExists, "\"s\""));
  EXPECT_EQ(client_.GetOrCreateStream("s", StandardConfig(2)).value().config().channels_size(),
            kWidth);
  EXPECT_EQ(client_.GetOrCreateStream("t", StandardConfig(2)).value().config().channels_size(), 2);
  EXPECT_THAT(client_.CreateStream("", StandardConfig()), Fails(kInvalidArgument, "name"));
  EXPECT_THAT(client_.CreateStream("u", {}), Fails(kInvalidArgument, "channels"));
  EXPECT_THAT(client_.GetStream("u"), Fails(kNotFound, "no stream \"u\""));
}

TEST_F(ServerTest, ListsMoreStreamsThanOneListingHolds) {
  for (int i = 1000; i < 2100; ++i) {
    ASSERT_TRUE(client_.CreateStream(std::to_string(i), StandardConfig(1)).ok());
  }
  const auto streams = client_.ListStreams().value();
  ASSERT_EQ(streams.size(), 1101);
  for (int i = 0; i < 1100; ++i) ASSERT_EQ(streams[i].name(), std::to_string(1000 + i));
  EXPECT_EQ(streams.back().channels(), kWidth);
}

TEST_F(ServerTest, TakesTheWidestStreamAndTheLargestBatch) {
  ASSERT_TRUE(client_.CreateStream("wide", StandardConfig(100'000)).ok());
  EXPECT_TRUE(client_.Push("wide", {100'000}, RowsOf(std::vector<double>(4'100'000))).ok());
  EXPECT_THAT(client_.Push("wide", {100'000}, RowsOf(std::vector<double>(4'200'000))),
              Fails(kResourceExhausted, "allows 41 rows"));
  Ingest ingest = client_.StartIngest("wide", {100'000});
  ingest.Send(RowsOf(std::vector<double>(9'000'000))).IgnoreError();
  EXPECT_THAT(ingest.Finish(), Fails(kResourceExhausted, "larger than max"));
  EXPECT_EQ(RowCount("wide"), 41);
}

TEST_F(ServerTest, AppliesARetryOnce) {
  const RowLayout from_start{.width = kWidth, .sequence = 0};
  EXPECT_EQ(client_.Push("s", from_start, RowsOf(Blanks(5))).value().applied_rows(), 5);
  EXPECT_EQ(client_.Push("s", from_start, RowsOf(Blanks(5))).value().skipped_rows(), 5);

  Ingest again = client_.StartIngest("s", from_start);
  EXPECT_EQ(again.Flush().value().rows(), 5);
  for (int i = 0; i < 3; ++i) ASSERT_TRUE(again.Send(RowsOf(Blanks(3))).ok());
  const v1::Ack ack = again.Finish().value();
  EXPECT_EQ(ack.skipped_rows(), 5);
  EXPECT_EQ(ack.applied_rows(), 4);
  EXPECT_THAT(again.Send(RowsOf(Blanks(1))), Fails(kFailedPrecondition, "ended"));

  EXPECT_THAT(client_.Push("s", {.width = kWidth, .sequence = 10}, RowsOf(Blanks(1))),
              Fails(kOutOfRange, "next row is 9"));
  EXPECT_EQ(RowCount(), 9);
}

TEST_F(ServerTest, ARefusedBatchEndsAnIngestAfterTheBatchesBeforeIt) {
  Ingest ingest = client_.StartIngest("s", {kWidth});
  for (const std::vector<int64_t>& times : {std::vector<int64_t>{1, 2}, {3, 4}, {6, 5}, {7, 8}}) {
    ingest.Send(RowsOf(Blanks(2), times)).IgnoreError();
  }
  EXPECT_THAT(ingest.Finish(), Fails(kInvalidArgument, "(row 5 of the stream)"));
  EXPECT_EQ(ingest.ack().rows(), 4);
  EXPECT_EQ(RowCount(), 4);
  const std::vector<int64_t> next = {5};
  EXPECT_TRUE(client_.Push("s", {kWidth}, RowsOf(Blanks(1), next)).ok());
  EXPECT_THAT(client_.StartIngest("none", {kWidth}).Finish(), Fails(kNotFound, "\"none\""));
}

TEST_F(ServerTest, ConcurrentWritersLoseNoRows) {
  std::vector<std::jthread> writers(4);
  for (std::jthread& writer : writers) {
    writer = std::jthread([&] {
      Ingest ingest = client_.StartIngest("s", {kWidth});
      for (int i = 0; i < 3000; ++i) ASSERT_TRUE(ingest.Send(RowsOf(Blanks(1))).ok());
      EXPECT_EQ(ingest.Finish().value().applied_rows(), 3000);
    });
  }
  writers.clear();
  EXPECT_EQ(RowCount(), 12'000);
}

TEST_F(ServerTest, DeletingAStreamEndsItsCallsAndItStartsClean) {
  Watch watch = client_.StartWatch("s");
  Ingest ingest = client_.StartIngest("s", {kWidth});
  ASSERT_TRUE(ingest.Send(RowsOf(Blanks(1))).ok());
  ASSERT_TRUE(ingest.Flush().ok());
  ASSERT_TRUE(client_.DeleteStream("s").ok());
  EXPECT_THAT(client_.DeleteStream("s"), Fails(kNotFound, "no stream"));
  ASSERT_TRUE(client_.CreateStream("s", StandardConfig()).ok());

  EXPECT_THAT(watch.Next(), Fails(kNotFound, "was deleted"));
  ingest.Send(RowsOf(Blanks(1))).IgnoreError();
  EXPECT_THAT(ingest.Finish(), Fails(kNotFound, "was deleted"));
  EXPECT_EQ(RowCount(), 0);
}

TEST_F(ServerTest, SurvivesCallsThatRaceWithDeletion) {
  std::vector<std::jthread> users(4);
  for (std::jthread& user : users) {
    user = std::jthread([&] {
      for (int round = 0; round < 100; ++round) {
        client_.CreateStream("busy", StandardConfig()).IgnoreError();
        const Watch watch = client_.StartWatch(round % 2 == 0 ? "busy" : "");
        Ingest abandoned = client_.StartIngest("busy", {kWidth});
        for (int i = 0; i < 5; ++i) abandoned.Send(RowsOf(Blanks(20))).IgnoreError();
        EXPECT_TRUE(client_.ListStreams().ok());
        client_.DeleteStream("busy").IgnoreError();
      }
    });
  }
  users.clear();
  EXPECT_EQ(client_.ListStreams().value().size(), 1);
}

TEST_F(ServerTest, RefusesAWatchThatCannotStart) {
  EXPECT_THAT(client_.StartWatch("none").Next(), Fails(kNotFound, "\"none\""));
  EXPECT_THAT(client_.StartWatch("s", 7).Next(), Fails(kOutOfRange, "its latest is 0"));
  EXPECT_THAT(client_.StartWatch("", 0).Next(), Fails(kInvalidArgument, "needs a stream"));
}

TEST_F(ServerTest, AWatchCanBeCancelledFromAnotherThread) {
  Watch watch = client_.StartWatch("s");
  const std::jthread canceller([&] { watch.Cancel(); });
  EXPECT_THAT(watch.Next(), Fails(kCancelled, ""));
}

TEST_F(ServerTest, ShutsDownCleanlyWithCallsOpen) {
  Watch one = client_.StartWatch("s");
  Watch all = client_.StartWatch("");
  Ingest idle = client_.StartIngest("s", {kWidth});
  Ingest busy = client_.StartIngest("s", {kWidth});
  ASSERT_TRUE(busy.Flush().ok());
  const std::jthread sender([&] {
    while (busy.Send(RowsOf(Blanks(100))).ok()) {
    }
    EXPECT_THAT(busy.Finish(), Fails(kUnavailable, ""));
  });
  EXPECT_EQ(server_.Stop(), 0);
  EXPECT_THAT(one.Next(), Fails(kUnavailable, "shutting down"));
  EXPECT_THAT(all.Next(), Fails(kUnavailable, "shutting down"));
  EXPECT_THAT(idle.Finish(), Fails(kUnavailable, ""));
  EXPECT_THAT(client_.GetStatus("s"), Fails(kUnavailable, server_.address()));
}

TEST_F(ServerTest, ASecondServerOnThePortFails) {
  ServerProcess second({"--listen", server_.address()});
  EXPECT_EQ(second.Stop(), 1);
  EXPECT_THAT(second.Log(), HasSubstr("the port is in use"));
}

TEST(ServerFlags, ListenNeedsAHostAndAPort) {
  for (const char* listen : {"127.0.0.1", "7557", "127.0.0.1:70000"}) {
    ServerProcess server({"--listen", listen});
    EXPECT_EQ(server.Stop(), 1);
    EXPECT_THAT(server.Log(), HasSubstr("expected HOST:PORT"));
  }
}

TEST_F(ServerTest, NamesStayTextInTheLog) {
  ASSERT_TRUE(client_.CreateStream("a\nb\x1b[2J{}%s", StandardConfig()).ok());
  EXPECT_THAT(server_.Log(), HasSubstr(R"(stream "a\nb\033[2J{}%s": created)"));
  EXPECT_THAT(server_.Log(), Not(HasSubstr("\x1b")));
}

TEST_F(ServerTest, AnswersQuestionsAboutOneVector) {
  std::vector<double> x = {0.1, -0.3, 6, 7, 0.5, -1, 0.2, 0.4};
  v1::TestOptions options;
  options.set_test(v1::TEST_KIND_LOCAL_SUM);
  options.mutable_set_class()->set_k(2);
  const v1::TestResult result = client_.TestVector(x, options).value();
  EXPECT_EQ(result.statistic(), 84.5);
  EXPECT_THAT(result.set(), testing::ElementsAre(2, 3));
  EXPECT_EQ(client_.SelectSignals(x).value().selected_count(), 2);

  options.set_simulations(1ULL << 40);
  EXPECT_THAT(client_.TestVector(x, options),
              Fails(absl::StatusCode::kResourceExhausted, "simulations"));
  v1::SelectOptions unknown;
  unknown.set_prior(static_cast<v1::Prior>(99));
  EXPECT_THAT(client_.SelectSignals(x, unknown),
              Fails(absl::StatusCode::kInvalidArgument, "prior"));
  x[5] = std::numeric_limits<double>::quiet_NaN();
  EXPECT_THAT(client_.SelectSignals(x), Fails(absl::StatusCode::kInvalidArgument, "coordinate 5"));
  EXPECT_THAT(client_.SelectSignals({}), Fails(absl::StatusCode::kInvalidArgument, "no values"));
}

TEST_F(ServerTest, OutlivesSimulationsThatTheCallerGaveUpOn) {
  v1::TestOptions options;
  options.set_test(v1::TEST_KIND_LOCAL_SUM);
  options.set_simulations(1'000'000);
  const Client hasty(server_.address(), std::chrono::milliseconds(100));
  for (int call = 0; call < 3; ++call) {
    EXPECT_THAT(hasty.TestVector(std::vector(3000, 1.0), options),
                Fails(absl::StatusCode::kDeadlineExceeded, ""));
  }
  EXPECT_EQ(RowCount(), 0);
}

}  // namespace
}  // namespace lockstep
