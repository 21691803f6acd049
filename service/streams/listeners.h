// How long-lived calls hear about streams.
#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

namespace lockstep {

class Stream;

// News of a stream arrives on its strand, so a listener must not wait.
class Listener {
 public:
  virtual ~Listener() = default;

  // The stream's history now has the revisions from `first` to `last`.
  virtual void OnEvents(Stream& /*stream*/, uint64_t /*first*/, uint64_t /*last*/) {}
  virtual void OnDeleted(Stream& stream) = 0;
  virtual void OnShutdown() = 0;

  // The stream has been read from the store, or is going to another worker of a cluster.
  virtual void OnAdopted(Stream& /*stream*/) {}
  virtual void OnReleased(Stream& /*stream*/) {}
  // Streams with some names, even ones yet to be created, will be elsewhere. Any thread may say so.
  virtual void OnPartitionsChanged() {}

  // The stream keeps its pages after this revision, however old they are.
  virtual uint64_t PagesSentUpTo(const Stream& /*stream*/) { return UINT64_MAX; }

  // The events that it has heard of and not passed on. Any thread may ask.
  virtual uint64_t Backlog() { return 0; }
};

// A thread-safe set that a listener leaves by being destroyed.
class Listeners {
 public:
  void Add(std::weak_ptr<Listener> listener) {
    const std::lock_guard lock(mutex_);
    if (listeners_.size() == listeners_.capacity()) {
      std::erase_if(listeners_, [](const auto& entry) { return entry.expired(); });
    }
    listeners_.push_back(std::move(listener));
  }

  std::vector<std::shared_ptr<Listener>> Alive() const {
    const std::lock_guard lock(mutex_);
    std::vector<std::shared_ptr<Listener>> alive;
    for (const auto& entry : listeners_) {
      if (auto listener = entry.lock()) alive.push_back(std::move(listener));
    }
    return alive;
  }

 private:
  // Guards listeners_.
  mutable std::mutex mutex_;
  std::vector<std::weak_ptr<Listener>> listeners_;
};

}  // namespace lockstep
