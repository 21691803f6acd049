// Where a cluster keeps what in JetStream. docs/format.md describes it.
#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <string>
#include <string_view>

#include "service/store/jetstream/broker.h"

namespace lockstep::jetstream {

// Streams are owned, and move, a partition at a time.
inline constexpr size_t kPartitions = 256;
size_t PartitionOf(std::string_view stream);

// Key-value buckets: for what is renewed all the time, and for what lasts.
inline constexpr char kLeaseBucket[] = "LOCKSTEP_LEASES";
inline constexpr char kSettingsBucket[] = "LOCKSTEP_SETTINGS";

// The JetStream streams and subjects that users see. A stream's name follows each prefix.
inline constexpr char kInboxStream[] = "LOCKSTEP_INBOX";
inline constexpr char kRowsPrefix[] = "lockstep.rows.";
inline constexpr char kBatchPrefix[] = "lockstep.batch.";
inline constexpr char kValuePrefix[] = "lockstep.value.";
inline constexpr char kAlarmsPrefix[] = "lockstep.alarms.";
inline constexpr char kRejectedSubject[] = "lockstep.rejected";

struct Location {
  std::string js_stream;
  std::string subject;
};

class Topology {
 public:
  // Checks what it can of the settings, and makes no connection.
  static absl::Status Check(const v1::ClusterSettings& settings);
  // Creates what is missing, with three replicas or as many as there are brokers.
  static absl::StatusOr<Topology> Open(Broker& broker, const v1::ClusterSettings& settings);

  // Gives every JetStream stream three replicas, if there are now the brokers for it.
  void RaiseReplicas(Broker& broker) const;

  Location Log(size_t partition, uint64_t id) const;
  static Location History(uint64_t id);
  static Location Catalog(size_t partition);

 private:
  explicit Topology(size_t shards) : shards_(shards) {}

  size_t shards_;
};

}  // namespace lockstep::jetstream
