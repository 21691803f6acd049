#include "service/store/disk/disk_store.h"

#include <spdlog/spdlog.h>

#include <chrono>
#include <format>
#include <utility>

#include "service/base/errors.h"

namespace lockstep {
namespace {

// A large snapshot is written over many commits, so that other streams get their turns.
constexpr size_t kSnapshotPartBytes = size_t{1} << 20;
constexpr std::chrono::milliseconds kLookForSpaceEvery{250};
// When several streams write at once, fewer and fuller commits cost far less.
constexpr size_t kFewStreams = 3;
constexpr std::chrono::milliseconds kCrowdedCommitEvery{2};
constexpr uint64_t kBytesToStart = uint64_t{1} << 20;
constexpr char kBackupName[] = "backup.tmp";

size_t BytesIn(const std::vector<Record>& records) {
  size_t bytes = 0;
  for (const Record& record : records) bytes += record.bytes.size() + sizeof(record);
  return bytes;
}

void Remove(const std::filesystem::path& path) {
  std::error_code ignored;
  std::filesystem::remove(path, ignored);
}

// The disk may have damaged what a running server has no need to read.
std::set<std::string> DamagedStreams(const std::filesystem::path& copy) {
  Database database(copy, Database::kRead, "");
  std::set<std::string> damaged;
  for (const std::string& name : database.StreamNames()) {
    if (!Database::Attempt([&] { database.Load(name, WithAlarmRows::kYes); }).ok())
      damaged.insert(name);
  }
  return damaged;
}

// Repeats the work for as long as it finds the disk full, and `may_spend` and the reserve allow.
absl::Status AttemptWithReserve(Directory& directory, const std::atomic<bool>& may_spend,
                                const std::function<void()>& work) {
  absl::Status status = Database::Attempt(work);
  while (absl::IsResourceExhausted(status) && may_spend && directory.SpendReserve())
    status = Database::Attempt(work);
  return status;
}

}  // namespace

absl::StatusOr<std::unique_ptr<DiskStore>> DiskStore::Open(DiskOptions options) {
  absl::StatusOr<Directory> directory = Directory::Lock(options.directory);
  if (!directory.ok()) return directory.status();
  Remove(directory->path() / kBackupName);
  std::unique_ptr<Database> database;
  uint64_t commits = 0;
  // A start writes more than the database.
  if (directory->FreeBytes() < kBytesToStart) directory->SpendReserve();
  const absl::Status opened = AttemptWithReserve(*directory, true, [&] {
    database = std::make_unique<Database>(directory->database(), Database::kWrite, options.vfs);
    commits = database->CountCommits();
  });
  if (!opened.ok()) return ErrorAt("cannot open " + directory->database().string(), opened);
  if (absl::Status status = directory->CheckCommits(commits); !status.ok()) return status;
  return std::unique_ptr<DiskStore>(
      new DiskStore(std::move(options), *std::move(directory), std::move(database)));
}

DiskStore::DiskStore(DiskOptions options, Directory directory, std::unique_ptr<Database> database)
    : options_(std::move(options)),
      directory_(std::move(directory)),
      database_(std::move(database)) {
  CheckSpace();
  thread_ = std::thread([this] { Run(); });
}

DiskStore::~DiskStore() {
  std::unique_lock lock(mutex_);
  stopping_ = true;
  lock.unlock();
  wake_.notify_one();
  thread_.join();
}

absl::Status DiskStore::Read(const std::function<void(Database&)>& read) const {
  return Database::Attempt([&] {
    Database reader(directory_.database(), Database::kRead, options_.vfs);
    read(reader);
  });
}

absl::StatusOr<std::vector<std::string>> DiskStore::StreamNames() const {
  std::vector<std::string> names;
  const absl::Status status = Read([&](Database& reader) { names = reader.StreamNames(); });
  if (!status.ok()) return ErrorAt("cannot read " + directory_.database().string(), status);
  return names;
}

absl::StatusOr<StoredStream> DiskStore::Load(const std::string& stream,
                                             WithAlarmRows with_alarm_rows) const {
  StoredStream stored;
  absl::Status status =
      Read([&](Database& reader) { stored = reader.Load(stream, with_alarm_rows); });
  if (!status.ok()) return status;
  return stored;
}

absl::StatusOr<std::optional<std::string>> DiskStore::FindAlarmRows(const std::string& stream,
                                                                    uint64_t alarm_id) const {
  std::optional<std::string> found;
  absl::Status status =
      Read([&](Database& reader) { found = reader.Find(stream, Record::kAlarmRows, alarm_id); });
  if (!status.ok()) return status;
  return found;
}

absl::StatusOr<StoreCopy> DiskStore::Backup() const {
  const std::filesystem::path path = directory_.path() / kBackupName;
  absl::Status status;
  copying_ = true;
  status.Update(Read([&](Database& reader) {
    const uint64_t needed = reader.Bytes() + options_.min_free_bytes;
    if (needed <= directory_.FreeBytes()) return reader.CopyTo(path);
    status = absl::ResourceExhaustedError(
        std::format("the server's disk needs {} MiB free for it", (needed >> 20) + 1));
  }));
  copying_ = false;
  std::set<std::string> damaged;
  if (status.ok()) status = Database::Attempt([&] { damaged = DamagedStreams(path); });
  absl::StatusOr<File> copy =
      status.ok() ? File::Open(path.string()) : ErrorAt("cannot make a backup", status);
  Remove(path);
  if (!copy.ok()) return copy.status();
  return StoreCopy{*std::move(copy), std::move(damaged)};
}

absl::Status DiskStore::CheckWritable() const {
  const std::lock_guard lock(mutex_);
  if (absl::IsResourceExhausted(failure_)) {
    return absl::ResourceExhaustedError("the server takes no writes while its disk is full");
  }
  if (!failure_.ok()) {
    return absl::FailedPreconditionError(
        std::format("the server takes no writes until its disk is mended and it is restarted: {}",
                    std::string(failure_.message())));
  }
  if (!short_of_space_) return absl::OkStatus();
  return absl::ResourceExhaustedError(
      std::format("the server takes no writes while its disk has less than {} MiB free "
                  "(--min-free-disk-mib)",
                  options_.min_free_bytes >> 20));
}

void DiskStore::Add(const std::string& stream, WriteQueue::Step step) {
  std::unique_lock lock(mutex_);
  queue_.Add(stream, std::move(step));
  lock.unlock();
  wake_.notify_one();
}

void DiskStore::Append(const std::string& stream, std::vector<Record> records) {
  const size_t bytes = BytesIn(records);
  Add(stream, {[records = std::move(records)](Database& database, const std::string& name) {
                 database.Put(name, records);
               },
               bytes});
}

void DiskStore::Snapshot(const std::string& stream, std::string snapshot,
                         std::vector<Record> records, std::vector<uint64_t> dropped_events) {
  const auto whole = std::make_shared<const std::string>(std::move(snapshot));
  uint64_t parts = 0;
  for (; parts * kSnapshotPartBytes < whole->size(); ++parts) {
    const auto bytes =
        std::string_view(*whole).substr(parts * kSnapshotPartBytes, kSnapshotPartBytes);
    Add(stream, {[whole, parts, bytes](Database& database, const std::string& name) {
                   database.PutSnapshotPart(name, parts, bytes);
                 },
                 bytes.size(), true});
  }
  const size_t bytes = BytesIn(records);
  Add(stream, {[parts, records = std::move(records), dropped = std::move(dropped_events)](
                   Database& database, const std::string& name) {
                 database.AdoptSnapshot(name, parts);
                 database.Put(name, records);
                 database.DropEvents(name, dropped);
               },
               bytes, true});
}

void DiskStore::Delete(const std::string& stream) {
  std::unique_lock lock(mutex_);
  queue_.Add(stream, {&Database::Delete});
  making_room_ = true;
  // With the reserve it is worth another try.
  if (absl::IsResourceExhausted(failure_)) failure_ = absl::OkStatus();
  lock.unlock();
  wake_.notify_one();
}

void DiskStore::WhenDurable(const std::string& stream, Waiter done) {
  std::unique_lock lock(mutex_);
  const bool busy = queue_.IsBusy(stream);
  if (busy && failure_.ok()) return queue_.AddWaiter(stream, std::move(done));
  const absl::Status status = busy ? InDoubt() : absl::OkStatus();
  lock.unlock();
  done(status);
}

absl::Status DiskStore::InDoubt() const {
  return absl::UnavailableError(
      std::format("the change may or may not be kept, since {}", std::string(failure_.message())));
}

size_t DiskStore::snapshot_bytes() const {
  const std::lock_guard lock(mutex_);
  return queue_.snapshot_bytes();
}

void DiskStore::Run() {
  std::unique_lock lock(mutex_);
  const auto can_write = [&] { return !queue_.empty() && failure_.ok(); };
  do {
    wake_.wait_for(lock, kLookForSpaceEvery, [&] { return stopping_ || can_write(); });
    const auto start = std::chrono::steady_clock::now();
    const bool crowded = queue_.streams() > kFewStreams;
    if (can_write() || absl::IsResourceExhausted(failure_)) CommitNext(lock);
    CheckSpace();
    if (!crowded) continue;
    lock.unlock();
    std::this_thread::sleep_until(start + kCrowdedCommitEvery);
    lock.lock();
  } while (!stopping_ || can_write());
}

void DiskStore::CommitNext(std::unique_lock<std::mutex>& lock) {
  const std::vector<WriteQueue::Turn> turns = queue_.Next();
  lock.unlock();
  absl::Status status = AttemptWithReserve(directory_, making_room_, [&] {
    directory_.NoteCommits(database_->Commit([&] {
      for (const WriteQueue::Turn& turn : turns) {
        for (const WriteQueue::Step* step : turn.steps) step->write(*database_, *turn.stream);
      }
    }));
  });
  lock.lock();
  SetFailure(status, lock);
  if (!status.ok()) return;

  queue_.Finish(turns);
  for (auto ready = queue_.TakeReady(turns); !ready.empty(); ready = queue_.TakeReady(turns)) {
    lock.unlock();
    for (const WriteQueue::Waiter& done : std::exchange(ready, {})) done(absl::OkStatus());
    lock.lock();
  }
  lock.unlock();
  status = AttemptWithReserve(directory_, making_room_, [&] {
    database_->Tidy();
    if (!copying_) database_->RemoveRetiredSegments();
  });
  lock.lock();
  if (status.ok() && queue_.empty()) making_room_ = false;
  SetFailure(status, lock);
}

void DiskStore::SetFailure(const absl::Status& failure, std::unique_lock<std::mutex>& lock) {
  if (std::exchange(failure_, failure) == failure) return;
  if (failure.ok()) return spdlog::info("the disk takes writes again");
  spdlog::error("cannot write {}: {}", directory_.database().string(),
                std::string(failure.message()));
  const absl::Status in_doubt = InDoubt();
  std::vector<WriteQueue::Waiter> waiters = queue_.TakeAll();
  lock.unlock();
  for (const WriteQueue::Waiter& done : std::exchange(waiters, {})) done(in_doubt);
  lock.lock();
}

// Writes are refused early, which leaves room to finish those in hand and to delete streams.
void DiskStore::CheckSpace() {
  if (options_.min_free_bytes > 0 && !making_room_) directory_.KeepReserve(options_.min_free_bytes);
  const bool is_short = directory_.FreeBytes() < options_.min_free_bytes;
  if (std::exchange(short_of_space_, is_short) == is_short) return;
  if (!is_short) return spdlog::info("the disk has room again");
  spdlog::error("refusing writes: {} has less than {} MiB free", directory_.path().string(),
                options_.min_free_bytes >> 20);
}

}  // namespace lockstep
