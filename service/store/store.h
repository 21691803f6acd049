// Where streams are kept: in a data directory, or in JetStream for a cluster.
#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "service/base/file.h"
#include "service/base/time.h"
#include "service/store/record.h"

namespace lockstep {

// What a stream's journal must know to choose between log entries and snapshots.
struct StoreTraits {
  // What a log entry costs to store and replay, in bytes besides its own.
  size_t entry_overhead = 0;
  // The least time between two snapshots of a busy stream.
  Duration shortest_rest{};
  // Set if what is stored gets dearer with age: the most time between two snapshots.
  std::optional<Duration> renew_every;
  // Whether it must have every change, whatever the stream's settings say.
  bool needs_log = false;
};

struct StoreCopy {
  // With every stream. It is gone once it is closed.
  File database;
  // The streams that cannot be read from it.
  std::set<std::string> damaged;
};

// Thread-safe. Reads block, and see what is durable. Writes return at once, and are done in order
// within each stream.
class Store {
 public:
  using Waiter = std::function<void(const absl::Status&)>;

  // Finishes the writes, if it can.
  virtual ~Store() = default;

  // Whether a stream may pass to another server at any moment. Then only what is durable may be
  // told, and a write that fails means that the stream has passed.
  virtual bool is_shared() const = 0;
  virtual StoreTraits traits() const = 0;
  // Fails with ABORTED unless a stream of this name is, or would be, this server's to serve.
  virtual absl::Status CheckOwned(const std::string& stream) const = 0;

  virtual absl::StatusOr<std::vector<std::string>> StreamNames() const = 0;
  virtual absl::StatusOr<StoredStream> Load(const std::string& stream,
                                            WithAlarmRows with_alarm_rows) const = 0;
  // The AlarmRows of one alarm, if they are kept.
  virtual absl::StatusOr<std::optional<std::string>> FindAlarmRows(const std::string& stream,
                                                                   uint64_t alarm_id) const = 0;
  // One at a time.
  virtual absl::StatusOr<StoreCopy> Backup() const = 0;

  // Ask before making a change. The error says what is wrong.
  virtual absl::Status CheckWritable() const = 0;
  // Each of these happens whole or not at all. The first write to a stream creates it.
  virtual void Append(const std::string& stream, std::vector<Record> records) = 0;
  // Replaces the stream's snapshot and log.
  virtual void Snapshot(const std::string& stream, std::string snapshot,
                        std::vector<Record> records, std::vector<uint64_t> dropped_events) = 0;
  virtual void Delete(const std::string& stream) = 0;

  // Calls `done` when the stream's writes so far are durable, or with UNAVAILABLE if they cannot be
  // done now. That may be at once, or on a thread of the store, which it must not hold up.
  virtual void WhenDurable(const std::string& stream, Waiter done) = 0;
  // Of snapshots that are not written yet.
  virtual size_t snapshot_bytes() const = 0;
};

// Gives `to` a stream that it does not have, and waits until that is durable.
absl::Status PutStream(Store& to, const std::string& name, StoredStream stored);

}  // namespace lockstep
