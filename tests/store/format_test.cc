// What is in the data directory: its versions, its damage and its bounds.
#include <cstdint>  // SQLiteCpp's headers need it, and lack it

#include <SQLiteCpp/Database.h>

#include <filesystem>
#include <thread>

#include "tests/store/local_server.h"

namespace lockstep {
namespace {

using enum absl::StatusCode;

class Format : public LocalServer {
 protected:
  void SetUp() override { ASSERT_EQ(Start(), absl::OkStatus()); }

  void StopAndRun(const std::string& sql) {
    api_.reset();
    SQLite::Database(DatabasePath(), SQLite::OPEN_READWRITE).exec(sql);
  }

  int64_t Count(const std::string& sql) {
    return SQLite::Database(DatabasePath()).execAndGet(sql).getInt64();
  }
};

// The fixture is a backup of two streams, each with an alarm closed and one open and acknowledged,
// and a silence. "snapshot" has a snapshot and a log, and "log" has only a log.
TEST_F(Format, OpensVersion1) {
  api_.reset();
  std::filesystem::remove_all(scratch_.path());
  std::filesystem::copy(SOURCE_DIR "/tests/store/fixtures/v1", scratch_.path());
  ASSERT_EQ(Start(), absl::OkStatus());
  for (const std::string stream : {"snapshot", "log"}) {
    const v1::StreamStatus status = Ask<v1::StreamStatus>("GetStatus", stream).value();
    EXPECT_EQ(status.rows(), 430);
    EXPECT_EQ(status.waiting_channels(), 0);
    EXPECT_EQ(Ask<v1::Silence>("CreateSilence", stream, "'duration': '1s'").value().id(), 2);
    EXPECT_THAT(status.open_alarm_ids(), testing::ElementsAre(2));
    EXPECT_EQ(History(stream).Alarm(1).value().opened_row(), 300);
    EXPECT_EQ(History(stream).Alarm(2).value().acknowledgement().note(), "seen");
    EXPECT_EQ(Ask<v1::AlarmRows>("GetAlarmRows", stream, "'alarm_id': 1").value().times_size(),
              193);
  }
}

TEST_F(Format, RefusesANewerVersionAndLeavesItAlone) {
  StopAndRun("PRAGMA user_version = 2");
  const std::string before = ReadFile(DatabasePath());
  EXPECT_THAT(
      Start(),
      Fails(kInternal, "lockstep.db: it has format version 2, and this Lockstep reads up to 1"));
  EXPECT_TRUE(ReadFile(DatabasePath()) == before);
}

TEST_F(Format, NamesADamagedStreamAndServesTheOthers) {
  for (const char* stream : {"snapshot", "log", "gap", "event", "sound"}) {
    Create(stream);
    // Only a stream with alarms takes a snapshot when the server stops.
    PushAll(stream, 0, stream[0] == 'l' || stream[0] == 'g' ? 5 : 35);
  }
  StopAndRun(R"(
    UPDATE records SET bytes = zeroblob(length(bytes)) WHERE (stream, kind) IN (VALUES (1, 1), (2, 2)) AND number > stream - 1;
    DELETE FROM records WHERE (stream, kind, number) = (3, 2, 3) OR (stream, kind) = (4, 3);)");
  ASSERT_EQ(Start(), absl::OkStatus());
  EXPECT_THAT(Push("snapshot", 35), Fails(kDataLoss, R"("snapshot" is damaged: snapshot part)"));
  EXPECT_THAT(Push("log", 5), Fails(kDataLoss, "log entry 2 does not match its checksum"));
  EXPECT_THAT(Push("gap", 5), Fails(kDataLoss, "log entry 3 is missing"));
  EXPECT_THAT(Push("event", 35), Fails(kDataLoss, "an alarm event is missing"));
  const auto list = Ask<v1::ListStreamsResponse>("ListStreams", v1::ListStreamsRequest()).value();
  EXPECT_EQ(std::ranges::count(list.streams(), v1::STATE_DAMAGED, &v1::StreamStatus::state), 4);
  PushAll("sound", 35, 50);
  ExpectUnbrokenEvents("sound");
  ASSERT_TRUE(Ask<v1::DeleteStreamResponse>("DeleteStream", "log").ok());
  Create("log");
  EXPECT_EQ(Batches("log"), 0);
}

TEST_F(Format, ADamagedPageStopsNeitherBackupsNorOtherStreams) {
  Create("sound");
  Create("torn");
  PushAll("torn", 0, 28);
  api_.reset();
  // Such a page holds a few whole log entries.
  const int64_t page = Count(
      "SELECT max(pageno) FROM dbstat WHERE name = 'records' AND pagetype = 'leaf' AND path < "
      "'/005/'");
  std::string bytes = ReadFile(DatabasePath());
  std::ofstream(DatabasePath(), std::ios::binary)
      << bytes.replace((page - 1) * 4096, 4096, 4096, '\0');
  ASSERT_EQ(Start(), absl::OkStatus());
  EXPECT_THAT(Push("torn", 28), Fails(kDataLoss, "damaged"));
  EXPECT_EQ(api_->store().Backup().status(), absl::OkStatus());
  ASSERT_EQ(Ask<v1::DeleteStreamResponse>("DeleteStream", "torn").status(), absl::OkStatus());
  PushAll("sound", 0, 35);
  ASSERT_EQ(Start(), absl::OkStatus());
  EXPECT_THAT(Push("torn", 0), Fails(kNotFound, ""));
  ExpectUnbrokenEvents("sound");
}

TEST_F(Format, KeepsLargeEntriesInSegmentsUntilTheNextSnapshot) {
  const auto segments = [&] {
    return std::ranges::count_if(
        std::filesystem::directory_iterator(scratch_.path()),
        [](const auto& entry) { return entry.path().filename().string().starts_with("segment-"); });
  };
  for (const char* stream : {"bulky lost", "bulky"}) {
    Create(stream);
    PushAll(stream, 0, 2);
  }
  ASSERT_EQ(segments(), 2);
  File backup = api_->store().Backup().value().database;
  std::string bytes(backup.size().value_or(0), '\0');
  ASSERT_EQ(backup.ReadAt(0, bytes), absl::OkStatus());

  std::filesystem::remove(scratch_.path() + "/segment-1");
  ASSERT_EQ(Start(), absl::OkStatus());
  EXPECT_THAT(Push("bulky lost", 2), Fails(kDataLoss, "log entry 3 does not match"));
  PushAll("bulky", 2, 35);
  ASSERT_EQ(Start(), absl::OkStatus());
  ExpectUnbrokenEvents("bulky");
  EXPECT_EQ(segments(), 0);

  api_.reset();
  std::filesystem::remove_all(scratch_.path());
  std::filesystem::create_directory(scratch_.path());
  std::ofstream(DatabasePath(), std::ios::binary) << bytes;
  ASSERT_EQ(Start(), absl::OkStatus());
  EXPECT_EQ(Batches("bulky lost"), 2);
}

TEST_F(Format, GivesADeletedStreamsSpaceBack) {
  Create("s");
  PushAll("s", 0, 100);
  ASSERT_EQ(Start(), absl::OkStatus());
  const uint64_t before = std::filesystem::file_size(DatabasePath());
  ASSERT_TRUE(Ask<v1::DeleteStreamResponse>("DeleteStream", "s").ok());
  Create("next");
  EXPECT_LT(std::filesystem::file_size(DatabasePath()), before / 4);
}

TEST_F(Format, KeepsTheRecordWhenAReplayFindsOtherAlarms) {
  const auto recover = [&](const StoredStream& stored) {
    auto state = StreamState::Recover("s", stored).value();
    state->Restart(Time());
    return state;
  };
  const auto stored_after = [&](size_t batches) {
    Create("s");
    PushAll("s", 0, batches);
    StoredStream stored = api_->store().Load("s", WithAlarmRows::kNo).value();
    EXPECT_TRUE(Ask<v1::DeleteStreamResponse>("DeleteStream", "s").ok());
    return stored;
  };
  const StoredStream quiet = stored_after(28);
  const StoredStream first_open = stored_after(33);
  const StoredStream first_closed = stored_after(40);

  const auto unseen = recover({quiet.snapshot, quiet.log, first_open.events});
  EXPECT_EQ(unseen->pager().history().Alarm(1).value().close_reason(),
            v1::CLOSE_REASON_INTERRUPTED);
  EXPECT_EQ(unseen->Status().alarms(), 1);
  const auto unrecorded = recover({first_open.snapshot, first_open.log, first_closed.events});
  EXPECT_EQ(unrecorded->pager().history().Alarm(1).value().close_reason(),
            v1::CLOSE_REASON_RECOVERED);
  EXPECT_THAT(unrecorded->Status().open_alarm_ids(), testing::ElementsAre(2));
  EXPECT_THAT(unrecorded->pager().OpenAlarmIds(), testing::ElementsAre(2));
}

TEST_F(Format, KeepsTheRowsAroundAnAlarmAcrossARestart) {
  Create("s", v1::LOG_OFF);
  PushAll("s", 0, 32);
  ASSERT_EQ(Start(), absl::OkStatus());
  const auto rows = [&] {
    return Ask<v1::AlarmRows>("GetAlarmRows", "s", "'alarm_id': 1").value();
  };
  EXPECT_EQ(rows().channels(0).values_size(), 128 + 20);
  PushAll("s", 32, 60);
  const v1::AlarmRows kept = rows();
  ASSERT_EQ(kept.first_row(), 300 - 128);
  ASSERT_EQ(kept.channels(0).name(), "0");
  ASSERT_EQ(kept.channels(0).values_size(),
            History("s").Alarm(1).value().closed_row() + 1 - kept.first_row());
  for (int i = 0; i < kept.channels(0).values_size(); ++i) {
    const size_t row = kept.first_row() + i;
    const auto sent = std::get<std::span<const double>>(rows_.Batch(row / 10).values);
    EXPECT_EQ(kept.channels(0).values(i), sent[row % 10 * rows_.width()]);
  }
}

TEST_F(Format, DropsTheLogAndOldEventsWithEachSnapshot) {
  Create("s");
  std::vector<std::jthread> silencers(20);
  for (std::jthread& silencer : silencers) {
    silencer = std::jthread([&] {
      for (int i = 0; i < 260; ++i) {
        const uint64_t id =
            Ask<v1::Silence>("CreateSilence", "s", "'duration': '3600s'").value().id();
        EXPECT_TRUE(
            Ask<v1::Silence>("DeleteSilence", "s", "'silence_id': " + std::to_string(id)).ok());
      }
    });
  }
  silencers.clear();
  api_.reset();
  EXPECT_EQ(Count("SELECT count(*) FROM records WHERE kind = 2"), 0);
  EXPECT_EQ(Count("SELECT count(*) FROM records WHERE kind = 3"), 10'000);
  ASSERT_EQ(Start(), absl::OkStatus());
  EXPECT_EQ(History("s").revision(), 10'400);
}

}  // namespace
}  // namespace lockstep
