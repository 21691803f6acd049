// The server's streams, by name, and the long-lived calls on them.
#pragma once

#include <absl/status/statusor.h>

#include <atomic>
#include <cstddef>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "service/server/listeners.h"
#include "service/server/stream.h"
#include "service/server/workers.h"

namespace lockstep {

// Thread-safe.
class Registry {
 public:
  explicit Registry(Workers& workers) : workers_(workers) {}

  // Builds a Monitor, so call it on a worker.
  absl::StatusOr<v1::Stream> Create(const v1::CreateStreamRequest& request);
  absl::StatusOr<std::shared_ptr<Stream>> Find(const std::string& name) const;
  // Up to `count` streams whose names come after `after`, in order.
  std::vector<std::shared_ptr<Stream>> List(const std::string& after, size_t count) const;
  // Call it on the stream's strand.
  void Delete(Stream& stream);

  void ListenToEveryStream(const std::shared_ptr<Listener>& listener);
  // A listener added after AnnounceShutdown hears of it at once.
  void ListenForShutdown(const std::shared_ptr<Listener>& listener);
  void AnnounceShutdown();

 private:
  Workers& workers_;
  Listeners stream_listeners_;
  Listeners shutdown_listeners_;
  std::atomic<bool> shutting_down_ = false;
  mutable std::mutex mutex_;
  std::map<std::string, std::shared_ptr<Stream>> streams_;
};

inline absl::Status ShutdownError() {
  return absl::UnavailableError("the server is shutting down");
}

}  // namespace lockstep
