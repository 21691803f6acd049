// Keeps a cluster's streams in NATS JetStream.
#pragma once

#include <array>
#include <atomic>
#include <condition_variable>
#include <filesystem>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "service/store/jetstream/catalog.h"
#include "service/store/jetstream/stream_log.h"
#include "service/store/store.h"

namespace lockstep::jetstream {

// It writes only to partitions that it has claimed. A stream has one commit on its way at a time,
// and what is written meanwhile shares the next. Writes wait out an outage of the brokers, and fail
// only once another worker has claimed the stream, or when the broker gives up.
class JetStreamStore final : public Store {
 public:
  // A backup is put together under `scratch`.
  JetStreamStore(std::shared_ptr<Broker> broker, Topology topology, std::filesystem::path scratch);
  ~JetStreamStore() override;

  // These are for one thread at a time for each partition, in this order. They block.

  // Shuts out the former owner, and returns the names of the partition's streams.
  absl::StatusOr<std::vector<std::string>> ClaimPartition(size_t partition);
  absl::StatusOr<StoredStream> ClaimStream(const std::string& stream);
  // Decides CheckOwned.
  void SetServing(size_t partition, bool serving) { partitions_[partition].serving = serving; }
  // Waits for its writes, and forgets it.
  void DropPartition(size_t partition);

  // Whether a write has failed since the partition was claimed.
  bool IsLost(size_t partition) const { return partitions_[partition].lost; }
  // Until then no other worker is given this one's partitions.
  void SetLeaseEnd(Broker::Clock::time_point end) { lease_end_ = end; }
  bool has_lease() const { return Broker::Clock::now() < lease_end_.load(); }

  bool is_shared() const override { return true; }
  StoreTraits traits() const override;
  absl::Status CheckOwned(const std::string& stream) const override;

  // These three cover the whole cluster. A backup has each stream as of a moment of its own.
  absl::StatusOr<std::vector<std::string>> StreamNames() const override;
  absl::StatusOr<StoredStream> Load(const std::string& stream,
                                    WithAlarmRows with_alarm_rows) const override;
  absl::StatusOr<StoreCopy> Backup() const override;
  absl::StatusOr<std::optional<std::string>> FindAlarmRows(const std::string& stream,
                                                           uint64_t alarm_id) const override;

  absl::Status CheckWritable() const override;
  void Append(const std::string& stream, std::vector<Record> records) override;
  void Snapshot(const std::string& stream, std::string snapshot, std::vector<Record> records,
                std::vector<uint64_t> dropped_events) override;
  void Delete(const std::string& stream) override;
  void WhenDurable(const std::string& stream, Waiter done) override;
  size_t snapshot_bytes() const override { return snapshot_bytes_; }

 private:
  struct Step {
    enum Kind : uint8_t { kCommit, kDelete, kNothing };

    Kind kind = kCommit;
    v1::SavedCommit commit;
    size_t bytes = 0;
    bool started = false;
    std::vector<Waiter> waiters;
  };

  // One stream's writes.
  struct StreamQueue {
    std::shared_ptr<StreamLog> log;  // null until the stream is created
    std::list<Step> steps;
    bool running = false;
    absl::Status failure;
  };

  struct Partition {
    std::unique_ptr<Catalog> catalog;
    std::map<std::string, StreamQueue> queues;
    size_t running = 0;
    std::atomic<bool> serving = false;
    std::atomic<bool> lost = false;
  };
  struct Pool;

  void CleanUp(StreamLog& log);
  // Needs the lock.
  Step& AddStep(const std::string& stream, Step::Kind kind);

  // On the pool.
  void RunNext(const std::string& stream, Partition& partition, StreamQueue& queue);
  absl::Status Write(const std::string& stream, Step& step, std::shared_ptr<StreamLog>& log);

  const std::shared_ptr<Broker> broker_;
  const Topology topology_;
  const std::filesystem::path scratch_;
  std::atomic<Broker::Clock::time_point> lease_end_{};
  std::atomic<size_t> snapshot_bytes_ = 0;
  // Guards each partition's queues and its count of those that run, and the setting of its catalog.
  mutable std::mutex mutex_;
  std::condition_variable idle_;
  std::array<Partition, kPartitions> partitions_;
  std::unique_ptr<Pool> pool_;
};

}  // namespace lockstep::jetstream
