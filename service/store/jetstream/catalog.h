// The streams of one partition, and the id of each one's log.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <string>

#include "service/store/jetstream/chain.h"

namespace lockstep::jetstream {

// A stream exists from when its log has a name here until it has none. Since this is a Chain, a
// former owner of the partition can neither create nor delete one. Thread-safe.
class Catalog {
 public:
  // By id. A log with an empty name is unfinished or deleted.
  using Names = std::map<uint64_t, std::string>;

  Catalog(Broker& broker, size_t partition) : chain_(broker, Topology::Catalog(partition)) {}

  absl::StatusOr<Names> Read();
  // The same, and shuts out the former owner. The rest need it.
  absl::StatusOr<Names> Claim();
  absl::Status SetName(uint64_t id, const std::string& name);
  // For a log without a name that has been removed.
  void Forget(uint64_t id);

 private:
  absl::StatusOr<Names> ReadFromHead();
  absl::Status WriteBase();

  // Guards the members below.
  std::mutex mutex_;
  Chain chain_;
  Names names_;
};

}  // namespace lockstep::jetstream
