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

#include "service/streams/listeners.h"
#include "service/streams/name_filter.h"
#include "service/streams/stream.h"

namespace lockstep {

// Thread-safe.
class Registry {
 public:
  Registry(Workers& workers, Store& store, Limiter& limiter) : context_{workers, store, limiter} {}

  // Returns at once. Calls on a stream wait until it is back.
  absl::Status Recover();
  bool recovering() const { return recovering_ > 0; }

  // For a cluster. Each waits for the streams' strands.
  void Adopt(const std::string& name, const absl::StatusOr<StoredStream>& stored);
  // The store must already deny that they are this server's.
  void Release(const std::function<bool(const std::string& name)>& is_leaving);

  // Builds a Monitor, so call it on a worker.
  absl::StatusOr<std::shared_ptr<Stream>> Create(const v1::CreateStreamRequest& request);
  absl::StatusOr<std::shared_ptr<Stream>> Find(const std::string& name) const;
  // Up to `count` streams that the filter matches and whose names come after `after`, in order.
  std::vector<std::shared_ptr<Stream>> List(const NameFilter& filter, const std::string& after,
                                            size_t count) const;
  // Runs `visit` on the strand of each stream that the filter matches, with its place in order of
  // name, and waits.
  void VisitAll(const NameFilter& filter,
                const std::function<void(Stream&, size_t place)>& visit) const;
  // Call it on the stream's strand.
  absl::Status Delete(Stream& stream);

  void ListenToEveryStream(const std::shared_ptr<Listener>& listener);
  // A listener added after AnnounceShutdown hears of it at once.
  void ListenForShutdown(const std::shared_ptr<Listener>& listener);
  void AnnounceShutdown();
  // Of the watcher that is furthest behind.
  uint64_t LongestBacklog() const;
  // Has each stream store what is left, on its strand.
  void CloseStreams();

 private:
  // Needs the lock.
  absl::Status CheckRoomFor(const std::string& name) const;

  StreamContext context_;
  Listeners shutdown_listeners_;
  std::atomic<bool> shutting_down_ = false;
  std::atomic<size_t> recovering_ = 0;
  // Guards streams_.
  mutable std::mutex mutex_;
  std::map<std::string, std::shared_ptr<Stream>> streams_;
};

}  // namespace lockstep
