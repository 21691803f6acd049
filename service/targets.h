// The notifiers of the config file's targets, and in a cluster that of its alarm subjects.
#pragma once

#include <absl/status/status.h>

#include <filesystem>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "service/cluster/cluster.h"
#include "service/notify/notifier.h"
#include "service/server/api.h"

namespace lockstep {

class Targets {
 public:
  // The cluster is null for a single server.
  Targets(Api& api, Cluster* cluster, std::filesystem::path directory);
  ~Targets();

  // A target that is as it was goes on undisturbed, and one that has changed goes on from where it
  // had come. Call it first before any stream is read.
  absl::Status Replace(std::vector<v1::NotifyTarget> targets, const std::string& page_url);
  // Any thread may ask.
  std::vector<std::shared_ptr<Notifier>> notifiers() const;

 private:
  absl::StatusOr<std::unique_ptr<Bookmarks>> OpenBookmarks(const std::string& name) const;

  Api& api_;
  Cluster* const cluster_;
  const std::filesystem::path directory_;
  std::string page_url_;
  // Guards notifiers_.
  mutable std::mutex mutex_;
  std::vector<std::shared_ptr<Notifier>> notifiers_;
};

}  // namespace lockstep
