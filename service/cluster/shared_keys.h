// Makes the folder of keys the same on every worker, so that a client cannot tell them apart.
#pragma once

#include <filesystem>
#include <functional>
#include <mutex>

#include "lockstep/v1/cluster.pb.h"
#include "service/server/auth/access.h"
#include "service/store/jetstream/bucket.h"
#include "service/store/jetstream/topology.h"

namespace lockstep {

// For workers on loopback, which have no keys. A write fails with ABORTED if another worker has
// written since the last read.
TokenStore SharedTokens(jetstream::Broker& broker);

// The cluster's copy is in the key-value store. The first worker's folder starts it. Thread-safe.
class SharedKeys {
 public:
  using Work = std::function<absl::Status()>;

  SharedKeys(jetstream::Broker& broker, std::filesystem::path folder)
      : settings_(broker, jetstream::kSettingsBucket), folder_(std::move(folder)) {}

  static absl::StatusOr<bool> Exist(jetstream::Broker& broker);

  // Brings the folder up to date, runs `change`, and shares what that wrote. If another worker has
  // made a change meanwhile, it starts again.
  absl::Status Change(const Work& change);
  // The same for a worker that is starting, which can also repeat a write that was not answered.
  absl::Status Open(const Work& open);
  // Brings the folder up to date, and runs `reload` if it was not.
  absl::Status Refresh(const Work& reload);

 private:
  absl::Status WriteFolder(const v1::SavedKeys& keys) const;
  absl::StatusOr<v1::SavedKeys> ReadFolder() const;

  const jetstream::Bucket settings_;
  const std::filesystem::path folder_;
  // Guards revision_ and the files in the folder.
  std::mutex mutex_;
  uint64_t revision_ = 0;  // that the folder is known to hold
};

}  // namespace lockstep
