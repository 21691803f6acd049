// What makes a server one worker of a cluster. docs/cluster.md says how it works.
#pragma once

#include <absl/status/statusor.h>

#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "lockstep/v1/cluster.pb.h"
#include "service/base/time.h"
#include "service/notify/bookmarks.h"
#include "service/notify/recipient.h"
#include "service/server/grpc/grpc_server.h"
#include "service/server/metrics.h"

namespace lockstep {

// Its methods are called in this order. It must outlive the Api.
class Cluster {
 public:
  // Checks what it can of the settings, and makes no connection.
  static absl::Status Check(const v1::ClusterSettings& settings);
  // Of `directory` it needs only room for keys and for a backup.
  static absl::StatusOr<std::unique_ptr<Cluster>> Connect(const v1::ClusterSettings& settings,
                                                          const std::filesystem::path& directory);
  ~Cluster();

  std::unique_ptr<Store> TakeStore();
  // Runs `open` on the cluster's keys, in the directory's folder of keys.
  absl::Status OpenKeys(const std::function<absl::Status()>& open);
  // In place of those, for workers on loopback. Fails if the cluster has keys.
  absl::StatusOr<TokenStore> OpenTokens();
  absl::StatusOr<std::unique_ptr<Bookmarks>> OpenBookmarks(const std::string& target, Time now);
  std::unique_ptr<Recipient> AlarmSubjects();

  // Takes a share of the streams, and from then on passes the Api's calls to their owners.
  absl::Status Join(Api& api);
  // The same for all of its workers, and for no other cluster.
  const std::string& identity() const;
  // For the calls of clients.
  GrpcServer::Starter Starter();
  std::vector<MetricSample> Metrics() const;

  // Ends the calls that it has passed on, and stops waiting for brokers that do not answer.
  void BeginToLeave();
  // Hands its streams to the other workers.
  void Leave();

 private:
  struct Parts;
  explicit Cluster(std::unique_ptr<Parts> parts);

  absl::StatusOr<std::string> ListenForPeers(const v1::SavedPeerKeys& keys);
  void RunHousekeeping(const std::stop_token& stop);

  std::unique_ptr<Parts> parts_;
};

}  // namespace lockstep
