// Where a cluster keeps what in JetStream. docs/format.md describes it.
#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <string>
#include <string_view>

#include "service/store/jetstream/broker.h"

namespace lockstep {

// Streams are owned, and move, a partition at a time.
inline constexpr size_t kPartitions = 256;
size_t PartitionOf(std::string_view stream);

// Key-value buckets: for what is renewed all the time, and for what lasts.
inline constexpr char kLeaseBucket[] = "LOCKSTEP_LEASES";
inline constexpr char kSettingsBucket[] = "LOCKSTEP_SETTINGS";

// The shelves and subjects that users see. A stream's name follows each prefix.
inline constexpr char kInboxShelf[] = "LOCKSTEP_INBOX";
inline constexpr char kRowsPrefix[] = "lockstep.rows.";
inline constexpr char kBatchPrefix[] = "lockstep.batch.";
inline constexpr char kValuePrefix[] = "lockstep.value.";
inline constexpr char kAlarmsPrefix[] = "lockstep.alarms.";
inline constexpr char kRejectedSubject[] = "lockstep.rejected";

struct Place {
  std::string shelf;
  std::string subject;
};

class Layout {
 public:
  // Checks what it can of the settings, and makes no connection.
  static absl::Status Check(const v1::ClusterSettings& settings);
  // Creates what is missing, with three copies or as many as there are brokers.
  static absl::StatusOr<Layout> Open(Broker& broker, const v1::ClusterSettings& settings);

  // Gives every shelf three copies, if there are now the brokers for it.
  void RaiseCopies(Broker& broker) const;

  Place Log(size_t partition, uint64_t id) const;
  static Place History(uint64_t id);
  static Place Catalog(size_t partition);

 private:
  explicit Layout(size_t shards) : shards_(shards) {}

  size_t shards_;
};

}  // namespace lockstep
