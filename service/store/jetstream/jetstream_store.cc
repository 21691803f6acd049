#include "service/store/jetstream/jetstream_store.h"

#include <absl/cleanup/cleanup.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <boost/asio/post.hpp>
#include <boost/asio/thread_pool.hpp>
#include <format>
#include <utility>

#include "service/base/errors.h"
#include "service/base/quoting.h"
#include "service/base/time.h"
#include "service/store/disk/disk_store.h"

namespace lockstep::jetstream {
namespace {

// Each waits for the brokers on behalf of one stream.
constexpr size_t kWriters = 64;
// Commits grow to this, so that an acknowledgement never waits for much more than its own batch.
constexpr size_t kCommitBytes = 1000 << 10;
// Writes go on waiting through an election, and are refused only after this long without a lease.
constexpr std::chrono::seconds kLongOutage{15};

absl::Status RemoveLog(Catalog& catalog, StreamLog& log) {
  absl::Status status = log.Remove();
  if (status.ok()) catalog.Forget(log.id());
  return status;
}

// Calls `visit` with each stream of the cluster, until it fails.
absl::Status VisitLogs(Broker& broker, const Topology& topology, size_t first, size_t end,
                       const std::function<absl::Status(const std::string&, StreamLog&)>& visit) {
  for (size_t partition = first; partition < end; ++partition) {
    const absl::StatusOr<Catalog::Names> names = Catalog(broker, partition).Read();
    if (!names.ok()) return names.status();
    for (const auto& [id, name] : *names) {
      StreamLog log(broker, topology, partition, id);
      if (absl::Status status = name.empty() ? absl::OkStatus() : visit(name, log); !status.ok())
        return status;
    }
  }
  return absl::OkStatus();
}

}  // namespace

struct JetStreamStore::Pool {
  boost::asio::thread_pool threads{kWriters};
};

JetStreamStore::JetStreamStore(std::shared_ptr<Broker> broker, Topology topology,
                               std::filesystem::path scratch)
    : broker_(std::move(broker)),
      topology_(topology),
      scratch_(std::move(scratch)),
      pool_(std::make_unique<Pool>()) {}

JetStreamStore::~JetStreamStore() { pool_->threads.join(); }

absl::StatusOr<std::vector<std::string>> JetStreamStore::ClaimPartition(size_t partition) {
  auto catalog = std::make_unique<Catalog>(*broker_, partition);
  const absl::StatusOr<Catalog::Names> listed = catalog->Claim();
  if (!listed.ok()) return listed.status();
  std::vector<std::string> names;
  std::map<std::string, StreamQueue> queues;
  for (const auto& [id, name] : *listed) {
    auto log = std::make_shared<StreamLog>(*broker_, topology_, partition, id);
    if (name.empty()) {
      if (absl::Status status = RemoveLog(*catalog, *log); !status.ok()) return status;
      continue;
    }
    queues[name].log = std::move(log);
    names.push_back(name);
  }
  const std::lock_guard lock(mutex_);
  partitions_[partition].catalog = std::move(catalog);
  partitions_[partition].queues = std::move(queues);
  return names;
}

absl::StatusOr<StoredStream> JetStreamStore::ClaimStream(const std::string& stream) {
  std::unique_lock lock(mutex_);
  const std::shared_ptr<StreamLog> log = partitions_[PartitionOf(stream)].queues.at(stream).log;
  lock.unlock();
  absl::StatusOr<StoredStream> stored = log->Claim();
  if (stored.ok()) CleanUp(*log);
  return stored;
}

void JetStreamStore::CleanUp(StreamLog& log) {
  for (Chain::Cleanup& cleanup : log.TakeCleanups())
    boost::asio::post(pool_->threads, std::move(cleanup));
}

void JetStreamStore::DropPartition(size_t partition) {
  Partition& dropped = partitions_[partition];
  std::unique_lock lock(mutex_);
  idle_.wait(lock, [&] { return dropped.running == 0; });
  dropped.queues.clear();
  dropped.catalog.reset();
  dropped.lost = false;
}

StoreTraits JetStreamStore::traits() const {
  return {// Each entry takes a round trip.
          .entry_overhead = 4096,
          // Replicating a snapshot costs far more than taking it.
          .shortest_rest = 1s,
          // Brokers keep track of every message that was removed after their oldest.
          .renew_every = 15min,
          // The stream's next owner has only what is stored.
          .needs_log = true};
}

absl::Status JetStreamStore::CheckOwned(const std::string& stream) const {
  const Partition& partition = partitions_[PartitionOf(stream)];
  if (partition.serving && !partition.lost && has_lease()) return absl::OkStatus();
  return absl::AbortedError(
      std::format("no worker serves stream {} at the moment", Quoted(stream)));
}

absl::StatusOr<std::vector<std::string>> JetStreamStore::StreamNames() const {
  std::vector<std::string> names;
  absl::Status status =
      VisitLogs(*broker_, topology_, 0, kPartitions, [&](const std::string& name, StreamLog&) {
        names.push_back(name);
        return absl::OkStatus();
      });
  if (!status.ok()) return status;
  std::ranges::sort(names);
  return names;
}

absl::StatusOr<StoredStream> JetStreamStore::Load(const std::string& stream,
                                                  WithAlarmRows with_alarm_rows) const {
  absl::StatusOr<StoredStream> stored = StoredStream();
  const size_t partition = PartitionOf(stream);
  const absl::Status status = VisitLogs(*broker_, topology_, partition, partition + 1,
                                        [&](const std::string& name, StreamLog& log) {
                                          if (name == stream) stored = log.Read(with_alarm_rows);
                                          return absl::OkStatus();
                                        });
  return status.ok() ? stored : status;
}

absl::StatusOr<StoreCopy> JetStreamStore::Backup() const {
  const std::filesystem::path folder = scratch_ / std::format("backup-{:x}.tmp", RandomId());
  const absl::Cleanup remove = [&] {
    std::error_code ignored;
    std::filesystem::remove_all(folder, ignored);
  };
  const absl::StatusOr<std::unique_ptr<DiskStore>> copy = DiskStore::Open({folder});
  if (!copy.ok()) return ErrorAt("cannot make a backup", copy.status());
  std::set<std::string> damaged;
  const absl::Status status =
      VisitLogs(*broker_, topology_, 0, kPartitions, [&](const std::string& name, StreamLog& log) {
        absl::StatusOr<StoredStream> stored = log.Read(WithAlarmRows::kYes);
        if (absl::IsDataLoss(stored.status())) {
          damaged.insert(name);
          return absl::OkStatus();
        }
        // An empty one has just been deleted.
        if (!stored.ok() || (stored->snapshot.empty() && stored->log.empty()))
          return stored.status();
        return PutStream(**copy, name, *std::move(stored));
      });
  if (!status.ok()) return ErrorAt("cannot make a backup", status);
  absl::StatusOr<StoreCopy> backup = (*copy)->Backup();
  if (backup.ok()) backup->damaged.merge(damaged);
  return backup;
}

absl::StatusOr<std::optional<std::string>> JetStreamStore::FindAlarmRows(const std::string& stream,
                                                                         uint64_t alarm_id) const {
  std::unique_lock lock(mutex_);
  if (absl::Status status = CheckOwned(stream); !status.ok()) return status;
  const auto& queues = partitions_[PartitionOf(stream)].queues;
  const auto queue = queues.find(stream);
  const std::shared_ptr<StreamLog> log = queue != queues.end() ? queue->second.log : nullptr;
  lock.unlock();
  if (!log) return std::nullopt;
  return log->FindAlarmRows(alarm_id);
}

absl::Status JetStreamStore::CheckWritable() const {
  if (Broker::Clock::now() < lease_end_.load() + kLongOutage) return absl::OkStatus();
  return absl::UnavailableError("the worker takes no writes while JetStream does not answer");
}

JetStreamStore::Step& JetStreamStore::AddStep(const std::string& stream, Step::Kind kind) {
  Partition& partition = partitions_[PartitionOf(stream)];
  auto& [name, queue] = *partition.queues.try_emplace(stream).first;
  if (!std::exchange(queue.running, true)) {
    ++partition.running;
    boost::asio::post(pool_->threads, [this, name = &name, &partition, queue = &queue] {
      RunNext(*name, partition, *queue);
    });
  }
  return queue.steps.emplace_back(Step{kind});
}

void JetStreamStore::Append(const std::string& stream, std::vector<Record> records) {
  size_t bytes = 0;
  for (const Record& record : records) bytes += record.bytes.size() + sizeof(record);
  const std::lock_guard lock(mutex_);
  std::list<Step>& steps = partitions_[PartitionOf(stream)].queues[stream].steps;
  const bool shares = !steps.empty() && steps.back().kind == Step::kCommit &&
                      !steps.back().started && steps.back().bytes + bytes <= kCommitBytes;
  Step& step = shares ? steps.back() : AddStep(stream, Step::kCommit);
  step.bytes += bytes;
  for (Record& record : records) AddRecord(step.commit, std::move(record));
}

void JetStreamStore::Snapshot(const std::string& stream, std::string snapshot,
                              std::vector<Record> records, std::vector<uint64_t> dropped_events) {
  snapshot_bytes_ += snapshot.size();
  const std::lock_guard lock(mutex_);
  Step& step = AddStep(stream, Step::kCommit);
  step.bytes = snapshot.size();
  step.commit.set_snapshot(std::move(snapshot));
  for (Record& record : records) AddRecord(step.commit, std::move(record));
  step.commit.mutable_dropped_events()->Assign(dropped_events.begin(), dropped_events.end());
}

void JetStreamStore::Delete(const std::string& stream) {
  const std::lock_guard lock(mutex_);
  AddStep(stream, Step::kDelete);
}

void JetStreamStore::WhenDurable(const std::string& stream, Waiter done) {
  std::unique_lock lock(mutex_);
  auto& queues = partitions_[PartitionOf(stream)].queues;
  const auto found = queues.find(stream);
  if (found != queues.end() && found->second.running) {
    // Earlier waiters may be being called, and come first.
    std::list<Step>& steps = found->second.steps;
    return (steps.empty() ? AddStep(stream, Step::kNothing) : steps.back())
        .waiters.push_back(std::move(done));
  }
  const absl::Status status = found != queues.end() ? found->second.failure : absl::OkStatus();
  lock.unlock();
  done(status);
}

void JetStreamStore::RunNext(const std::string& stream, Partition& partition, StreamQueue& queue) {
  std::unique_lock lock(mutex_);
  Step& step = queue.steps.front();
  step.started = true;
  std::shared_ptr<StreamLog> log = queue.log;
  absl::Status status = queue.failure;
  lock.unlock();
  const size_t snapshot_bytes = step.commit.snapshot().size();
  if (status.ok()) {
    if (const absl::Status written = Write(stream, step, log); !written.ok()) {
      spdlog::warn("stream {}: a write failed: {}", Quoted(stream), std::string(written.message()));
      status = absl::UnavailableError(
          "the change may or may not be kept, since the stream has left this worker");
      partition.lost = true;
    }
  }
  snapshot_bytes_ -= snapshot_bytes;

  lock.lock();
  queue.log = log;
  queue.failure = status;
  std::vector<Waiter> waiters = std::move(step.waiters);
  queue.steps.pop_front();
  lock.unlock();
  for (const Waiter& done : std::exchange(waiters, {})) done(status);
  if (status.ok() && snapshot_bytes > 0) CleanUp(*log);

  lock.lock();
  // The streams take turns.
  if (!queue.steps.empty())
    return boost::asio::post(
        pool_->threads, [this, &stream, &partition, &queue] { RunNext(stream, partition, queue); });
  queue.running = false;
  if (!log && status.ok()) partition.queues.erase(partition.queues.find(stream));
  if (--partition.running == 0) idle_.notify_all();
}

// A log is listed without a name before it is written and after it is deleted, so that whoever
// claims the partition after a crash removes it.
absl::Status JetStreamStore::Write(const std::string& stream, Step& step,
                                   std::shared_ptr<StreamLog>& log) {
  if (step.kind == Step::kNothing) return absl::OkStatus();
  const size_t partition = PartitionOf(stream);
  Catalog& catalog = *partitions_[partition].catalog;
  if (step.kind == Step::kDelete) {
    const std::shared_ptr<StreamLog> deleted = std::exchange(log, nullptr);
    const absl::Status status = deleted ? catalog.SetName(deleted->id(), "") : absl::OkStatus();
    return status.ok() && deleted ? RemoveLog(catalog, *deleted) : status;
  }
  if (log) return log->Commit(std::move(step.commit));
  log = std::make_shared<StreamLog>(*broker_, topology_, partition, RandomId());
  absl::Status status = catalog.SetName(log->id(), "");
  if (status.ok()) status = log->Commit(std::move(step.commit));
  return status.ok() ? catalog.SetName(log->id(), stream) : status;
}

}  // namespace lockstep::jetstream
