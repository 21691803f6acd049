#include "service/store/disk/database.h"

#include <cstdint>  // SQLiteCpp's headers need it, and lack it

#include <SQLiteCpp/Backup.h>
#include <SQLiteCpp/Database.h>
#include <SQLiteCpp/Statement.h>
#include <SQLiteCpp/Transaction.h>
#include <libdeflate.h>
#include <spdlog/spdlog.h>
#include <sqlite3.h>

#include <algorithm>
#include <array>
#include <format>
#include <map>
#include <type_traits>

#include "service/store/disk/segments.h"

namespace lockstep {
namespace {

constexpr int kApplicationId = 0x4C4B5354;  // "LKST"
constexpr int kFormatVersion = 1;
constexpr int kBusyMilliseconds = 10'000;
constexpr int kCheckpointPages = 4000;
constexpr int kShrinkPages = 500;
// A segment costs a sync of its own, which is worth it for a stream with this much to log.
constexpr size_t kLeastSegmentBytes = 32 << 10;
constexpr int64_t kMostRecordBytes = int64_t{1} << 30;
constexpr int64_t kLast = INT64_MAX;

constexpr char kSchema[] = R"(
  CREATE TABLE streams (
    id INTEGER PRIMARY KEY, name TEXT UNIQUE,
    first_part INTEGER NOT NULL DEFAULT 1, parts INTEGER NOT NULL DEFAULT 0);
  CREATE TABLE records (
    stream INTEGER NOT NULL, kind INTEGER NOT NULL, number INTEGER NOT NULL,
    crc32 INTEGER NOT NULL, bytes BLOB NOT NULL, segment INTEGER, start INTEGER, size INTEGER,
    UNIQUE (stream, kind, number));
  CREATE TABLE segments (
    id INTEGER PRIMARY KEY AUTOINCREMENT, stream INTEGER UNIQUE, size INTEGER NOT NULL);
  CREATE TABLE commits (count INTEGER NOT NULL);
  INSERT INTO commits VALUES (0);
)";

struct StreamRow {
  int64_t id;
  uint64_t first_part;
  uint64_t parts;

  uint64_t next_part() const { return first_part + parts; }
};

// The number is mixed in, so that a record in the wrong place shows too.
uint32_t Checksum(uint64_t number, std::string_view bytes) {
  return libdeflate_crc32(static_cast<uint32_t>(number), bytes.data(), bytes.size());
}

// One stream's damaged pages must not stop the work on others.
void PassOverDamage(const std::function<void()>& work, std::string_view warning) {
  try {
    work();
  } catch (const SQLite::Exception& error) {
    if (error.getErrorCode() != SQLITE_CORRUPT) throw;
    spdlog::warn("{}", warning);
  }
}

[[noreturn]] void ThrowDamage(Record::Kind kind, uint64_t number, std::string_view fault) {
  constexpr std::array kNames = {"snapshot part", "log entry", "event", "the recording of alarm"};
  throw SQLite::Exception(std::format("{} {} {}", kNames.at(kind - 1), number, fault),
                          SQLITE_CORRUPT);
}

void Verify(Record::Kind kind, uint64_t number, std::string_view bytes, int64_t checksum) {
  if (Checksum(number, bytes) != checksum) ThrowDamage(kind, number, "does not match its checksum");
}

}  // namespace

struct Database::Connection {
  Connection(const std::filesystem::path& path, int flags, const std::string& vfs)
      : file(path.string(), flags | SQLite::OPEN_NOMUTEX, kBusyMilliseconds, vfs),
        segments(path.parent_path(), vfs) {}

  // Calls `on_row` for each row. A std::string is bound as text, and a string_view as a blob.
  template <typename... Values>
  void Query(const char* sql, const std::function<void(SQLite::Statement&)>& on_row,
             const Values&... values) {
    SQLite::Statement& statement = prepared.try_emplace(sql, file, sql).first->second;
    const auto reset = [](SQLite::Statement* used) { used->tryReset(); };
    const std::unique_ptr<SQLite::Statement, decltype(reset)> in_use(&statement);
    [[maybe_unused]] int index = 0;
    (Bind(statement, ++index, values), ...);
    while (statement.executeStep()) on_row(statement);
  }

  template <typename Value>
  static void Bind(SQLite::Statement& statement, int index, const Value& value) {
    if constexpr (std::is_same_v<Value, std::string>) {
      statement.bindNoCopy(index, value);
    } else if constexpr (std::is_same_v<Value, std::string_view>) {
      statement.bindNoCopy(index, value.data(), static_cast<int>(value.size()));
    } else {
      statement.bind(index, static_cast<int64_t>(value));
    }
  }

  // Returns the number that the statement gives, if any.
  template <typename... Values>
  int64_t Run(const char* sql, const Values&... values) {
    int64_t result = 0;
    Query(sql, [&](SQLite::Statement& row) { result = row.getColumn(0).getInt64(); }, values...);
    return result;
  }

  std::vector<int64_t> List(const char* sql) {
    std::vector<int64_t> numbers;
    Query(sql, [&](SQLite::Statement& row) { numbers.push_back(row.getColumn(0).getInt64()); });
    return numbers;
  }

  std::optional<StreamRow> FindStream(const std::string& name) {
    std::optional<StreamRow> found;
    Query(
        "SELECT id, first_part, parts FROM streams WHERE name = ?",
        [&](SQLite::Statement& row) {
          found = {row.getColumn(0).getInt64(), static_cast<uint64_t>(row.getColumn(1).getInt64()),
                   static_cast<uint64_t>(row.getColumn(2).getInt64())};
        },
        name);
    return found;
  }

  StreamRow FindOrAddStream(const std::string& name) {
    if (const std::optional<StreamRow> found = FindStream(name)) return *found;
    return {Run("INSERT INTO streams (name) VALUES (?) RETURNING id", name), 1, 0};
  }

  void Put(int64_t stream, Record::Kind kind, uint64_t number, std::string_view bytes) {
    Run("INSERT OR REPLACE INTO records VALUES (?, ?, ?, ?, ?, NULL, NULL, NULL)", stream, kind,
        number, Checksum(number, bytes), bytes);
  }

  void PutInSegment(int64_t stream, const Record& record) {
    const size_t size = record.bytes.size();
    int64_t segment = Run("SELECT id FROM segments WHERE stream = ?", stream);
    if (segment == 0)
      segment = Run("INSERT INTO segments (stream, size) VALUES (?, 0) RETURNING id", stream);
    const uint64_t start =
        Run("UPDATE segments SET size = size + ? WHERE id = ? RETURNING size", size, segment) -
        size;
    segments.Write(segment, start, record.bytes);
    Run("INSERT OR REPLACE INTO records VALUES (?, ?, ?, ?, x'', ?, ?, ?)", stream, record.kind,
        record.number, Checksum(record.number, record.bytes), segment, start, size);
  }

  // For a row that begins with a record's segment, start and size.
  std::string ReadSegment(SQLite::Statement& row) const {
    return segments.Read(row.getColumn(0).getInt64(), row.getColumn(1).getInt64(),
                         std::clamp<int64_t>(row.getColumn(2).getInt64(), 0, kMostRecordBytes));
  }

  void RetireSegment(int64_t stream) {
    has_retired |=
        Run("UPDATE segments SET stream = NULL WHERE stream = ? RETURNING id", stream) != 0;
  }

  void Erase(int64_t stream, Record::Kind kind, uint64_t first, uint64_t last) {
    Run("DELETE FROM records WHERE stream = ? AND kind = ? AND number BETWEEN ? AND ?", stream,
        kind, first, last);
  }

  void Read(int64_t stream, Record::Kind kind, uint64_t first, uint64_t last,
            const std::function<void(uint64_t, std::string_view)>& on_record) {
    Query(
        "SELECT segment, start, size, number, crc32, bytes FROM records "
        "WHERE stream = ? AND kind = ? AND number BETWEEN ? AND ? ORDER BY number",
        [&](SQLite::Statement& row) {
          const uint64_t number = row.getColumn(3).getInt64();
          const std::string outside = row.isColumnNull(0) ? "" : ReadSegment(row);
          const SQLite::Column blob = row.getColumn(5);
          const auto* data = static_cast<const char*>(blob.getBlob());
          const std::string_view bytes =
              outside.empty() ? std::string_view(data, blob.getBytes()) : outside;
          Verify(kind, number, bytes, row.getColumn(4).getInt64());
          on_record(number, bytes);
        },
        stream, kind, first, last);
  }

  // Returns whether the file is new.
  bool CheckFormat() {
    if (Run("SELECT count(*) FROM sqlite_schema") == 0) return true;
    if (Run("PRAGMA application_id") != kApplicationId) {
      throw SQLite::Exception("it is not a Lockstep database");
    }
    if (const int64_t version = Run("PRAGMA user_version"); version > kFormatVersion) {
      throw SQLite::Exception(std::format(
          "it has format version {}, and this Lockstep reads up to {}", version, kFormatVersion));
    }
    return false;
  }

  SQLite::Database file;
  Segments segments;
  std::map<const char*, SQLite::Statement> prepared;
  int log_pages = 0;
  bool has_deleted = true;  // streams whose records may still be there
  bool must_shrink = false;
  bool has_retired = true;  // segments whose files may
};

absl::Status Database::Attempt(const std::function<void()>& work) {
  try {
    work();
    return absl::OkStatus();
  } catch (const SQLite::Exception& error) {
    if (error.getErrorCode() == SQLITE_FULL || error.getExtendedErrorCode() == SQLITE_IOERR_SHMSIZE)
      return absl::ResourceExhaustedError("the disk is full");
    if (error.getErrorCode() == SQLITE_CORRUPT) return absl::DataLossError(error.what());
    const bool sync = error.getExtendedErrorCode() == SQLITE_IOERR_FSYNC;
    return absl::InternalError(sync ? "a sync failed" : error.what());
  }
}

Database::Database(const std::filesystem::path& path, Mode mode, const std::string& vfs)
    : connection_(std::make_unique<Connection>(
          path,
          mode == kRead ? SQLite::OPEN_READONLY : SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE,
          vfs)) {
  if (mode == kRead) return;
  SQLite::Database& file = connection_->file;
  const bool is_new = connection_->CheckFormat();
  // The checkpoint puts on disk whatever the last server wrote and did not get to sync.
  file.exec(R"(
    PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;
    PRAGMA secure_delete = OFF; PRAGMA temp_store = MEMORY; PRAGMA cache_size = -32000;
    PRAGMA journal_size_limit = 64000000; PRAGMA wal_checkpoint(TRUNCATE);)");
  // In place of SQLite's own checkpoints, which delay a commit and hide their errors.
  sqlite3_wal_hook(
      file.getHandle(),
      [](void* connection, sqlite3*, const char*, int pages) {
        static_cast<Connection*>(connection)->log_pages = pages;
        return SQLITE_OK;
      },
      connection_.get());
  if (!is_new) return;
  Commit([&] {
    file.exec(std::format("{} PRAGMA application_id = {}; PRAGMA user_version = {};", kSchema,
                          kApplicationId, kFormatVersion));
  });
}

Database::~Database() = default;

std::vector<std::string> Database::StreamNames() {
  std::vector<std::string> names;
  connection_->Query(
      "SELECT name FROM streams WHERE name NOT NULL ORDER BY name",
      [&](SQLite::Statement& row) { names.push_back(row.getColumn(0).getString()); });
  return names;
}

StoredStream Database::Load(const std::string& stream, WithAlarmRows with_alarm_rows) {
  StoredStream stored;
  const std::optional<StreamRow> row = connection_->FindStream(stream);
  if (!row) return stored;
  uint64_t part = row->first_part;
  connection_->Read(row->id, Record::kSnapshotPart, part, row->next_part() - 1,
                    [&](uint64_t number, std::string_view bytes) {
                      if (number == part) ++part;
                      stored.snapshot += bytes;
                    });
  if (part != row->next_part()) ThrowDamage(Record::kSnapshotPart, part, "is missing");
  connection_->Read(row->id, Record::kLogEntry, 0, kLast,
                    [&](uint64_t number, std::string_view bytes) {
                      stored.log.emplace_back(bytes);
                      if (number == stored.log.size()) return;
                      ThrowDamage(Record::kLogEntry, stored.log.size(), "is missing");
                    });
  connection_->Read(row->id, Record::kEvent, 0, kLast,
                    [&](uint64_t, std::string_view bytes) { stored.events.emplace_back(bytes); });
  if (with_alarm_rows == WithAlarmRows::kNo) return stored;
  connection_->Read(row->id, Record::kAlarmRows, 0, kLast,
                    [&](uint64_t id, std::string_view bytes) {
                      stored.alarm_rows.push_back({Record::kAlarmRows, id, std::string(bytes)});
                    });
  return stored;
}

std::optional<std::string> Database::Find(const std::string& stream, Record::Kind kind,
                                          uint64_t number) {
  std::optional<std::string> found;
  if (const std::optional<StreamRow> row = connection_->FindStream(stream)) {
    connection_->Read(row->id, kind, number, number,
                      [&](uint64_t, std::string_view bytes) { found = bytes; });
  }
  return found;
}

uint64_t Database::CountCommits() { return connection_->Run("SELECT count FROM commits"); }

uint64_t Database::Bytes() {
  return connection_->Run("PRAGMA page_count") * connection_->Run("PRAGMA page_size") +
         connection_->Run("SELECT total(size) FROM segments WHERE stream NOT NULL");
}

// Page by page, so that one damaged stream does not keep the others out of a backup.
void Database::CopyTo(const std::filesystem::path& path) {
  Connection copy(path, SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE, "");
  constexpr char kNoJournal[] = "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF";
  copy.file.exec(kNoJournal);
  const int result = SQLite::Backup(copy.file, connection_->file).executeStep();
  if (result != SQLITE_DONE) throw SQLite::Exception(sqlite3_errstr(result), result);

  // A backup is one file, so what is in segments moves into it.
  copy.file.exec(kNoJournal);
  for (const int64_t stream : copy.List("DELETE FROM segments RETURNING stream")) {
    PassOverDamage(
        [&] {
          copy.Query(
              "SELECT segment, start, size, rowid, number, crc32 FROM records "
              "WHERE stream = ? AND kind = ? AND segment NOT NULL",
              [&](SQLite::Statement& row) {
                const std::string bytes = connection_->ReadSegment(row);
                Verify(Record::kLogEntry, row.getColumn(4).getInt64(), bytes,
                       row.getColumn(5).getInt64());
                copy.Run(
                    "UPDATE records SET bytes = ?, segment = NULL, start = NULL, size = NULL WHERE "
                    "rowid = ?",
                    std::string_view(bytes), row.getColumn(3).getInt64());
              },
              stream, Record::kLogEntry);
        },
        "a stream is damaged in the backup too");
  }
}

uint64_t Database::Commit(const std::function<void()>& work) {
  SQLite::Transaction transaction(connection_->file, SQLite::TransactionBehavior::IMMEDIATE);
  connection_->segments.Abandon();
  work();
  connection_->segments.Sync();
  const uint64_t commits = connection_->Run("UPDATE commits SET count = count + 1 RETURNING count");
  transaction.commit();
  return commits;
}

// A few pages at a time, since each that moves passes through the write-ahead log, and the disk may
// be full. The file shrinks only at a checkpoint.
void Database::Shrink() {
  for (int64_t steps = connection_->Run("PRAGMA freelist_count") / kShrinkPages + 1; steps > 0;
       --steps) {
    Commit([&] {
      connection_->file.exec(std::format("PRAGMA incremental_vacuum({})", kShrinkPages));
    });
    connection_->Run("PRAGMA wal_checkpoint(PASSIVE)");
  }
}

void Database::PurgeDeleted() {
  constexpr char kWarning[] =
      "the space of a deleted stream is not all freed, since the database is damaged";
  for (const int64_t id : connection_->List("SELECT id FROM streams WHERE name IS NULL")) {
    connection_->must_shrink = true;
    const auto purge = [&] {
      connection_->Run("DELETE FROM records WHERE stream = ?", id);
      connection_->Run("DELETE FROM streams WHERE id = ?", id);
    };
    PassOverDamage([&] { Commit(purge); }, kWarning);
  }
  if (connection_->must_shrink) PassOverDamage([&] { Shrink(); }, kWarning);
  connection_->has_deleted = connection_->must_shrink = false;
}

void Database::RemoveRetiredSegments() {
  if (!connection_->has_retired) return;
  const std::vector<int64_t> retired =
      connection_->List("SELECT id FROM segments WHERE stream IS NULL");
  for (const int64_t segment : retired) connection_->segments.Remove(segment);
  if (!retired.empty())
    Commit([&] { connection_->Run("DELETE FROM segments WHERE stream IS NULL"); });
  connection_->has_retired = false;
}

void Database::Tidy() {
  if (connection_->has_deleted) PurgeDeleted();
  if (connection_->log_pages < kCheckpointPages) return;
  connection_->log_pages = 0;
  connection_->Run("PRAGMA wal_checkpoint(PASSIVE)");
}

void Database::Put(const std::string& stream, std::span<const Record> records) {
  const int64_t id = connection_->FindOrAddStream(stream).id;
  for (const Record& record : records) {
    if (record.kind == Record::kLogEntry && record.bytes.size() >= kLeastSegmentBytes) {
      connection_->PutInSegment(id, record);
    } else {
      connection_->Put(id, record.kind, record.number, record.bytes);
    }
    if (record.kind == Record::kAlarmRows && record.number > kKeptAlarmRows) {
      connection_->Erase(id, Record::kAlarmRows, 0, record.number - kKeptAlarmRows);
    }
  }
}

void Database::DropEvents(const std::string& stream, std::span<const uint64_t> revisions) {
  const int64_t id = connection_->FindOrAddStream(stream).id;
  for (const uint64_t revision : revisions)
    connection_->Erase(id, Record::kEvent, revision, revision);
}

void Database::PutSnapshotPart(const std::string& stream, uint64_t part, std::string_view bytes) {
  const StreamRow row = connection_->FindOrAddStream(stream);
  connection_->Put(row.id, Record::kSnapshotPart, row.next_part() + part, bytes);
}

void Database::AdoptSnapshot(const std::string& stream, uint64_t parts) {
  const StreamRow row = connection_->FindOrAddStream(stream);
  connection_->Erase(row.id, Record::kSnapshotPart, 0, row.next_part() - 1);
  // A longer snapshot may have been cut short by a crash.
  connection_->Erase(row.id, Record::kSnapshotPart, row.next_part() + parts, kLast);
  connection_->Erase(row.id, Record::kLogEntry, 0, kLast);
  connection_->RetireSegment(row.id);
  connection_->Run("UPDATE streams SET first_part = ?, parts = ? WHERE id = ?", row.next_part(),
                   parts, row.id);
}

void Database::Delete(const std::string& stream) {
  connection_->RetireSegment(
      connection_->Run("UPDATE streams SET name = NULL WHERE name = ? RETURNING id", stream));
  connection_->has_deleted = true;
}

}  // namespace lockstep
