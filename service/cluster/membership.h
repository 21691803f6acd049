// Keeps this worker's lease, and its part of the table of owners.
#pragma once

#include <atomic>
#include <map>
#include <optional>
#include <string>
#include <thread>

#include "service/cluster/partition_manager.h"
#include "service/cluster/peers.h"
#include "service/store/jetstream/bucket.h"

namespace lockstep {

// A few times a second it renews its own lease, reads the table, and looks at the next worker's
// lease. A lease has ended once it has missed so many of the observer's own renewals. So no clocks
// are compared, and an outage of the brokers ends no lease.
class Membership {
 public:
  // The broker should carry no other traffic, which would delay renewals.
  Membership(jetstream::Broker& broker, jetstream::JetStreamStore& store,
             PartitionManager& partitions, Peers& peers, std::string address);
  // Hands every partition back, and leaves.
  ~Membership();

 private:
  struct LeaseObservation {
    uint64_t revision = 0;
    int missed = 0;
    bool has_renewed = false;
  };

  void Run();
  void WatchLease();
  // Returns whether it has left.
  bool Heartbeat();
  void Follow(const v1::SavedOwners& table);
  std::vector<uint64_t> FindLapsed(const v1::SavedOwners& table);
  void Revise(v1::SavedOwners& table);

  jetstream::Broker& broker_;
  const jetstream::Bucket leases_;
  jetstream::JetStreamStore& store_;
  PartitionManager& partitions_;
  Peers& peers_;
  const uint64_t id_;
  const std::string address_;
  std::atomic<bool> leaving_ = false;

  // Only for its thread.
  PartitionManager::Partitions releasing_;
  std::map<uint64_t, LeaseObservation> observations_;
  bool full_ = false;
  int heartbeats_unchanged_ = 0;
  uint64_t revision_ = 0;
  int workers_ = 0;
  std::optional<jetstream::Broker::Clock::time_point> lapse_time_;

  std::thread thread_;
};

}  // namespace lockstep
