// Sends the events that one target wants, at least once and in each stream's order.
#pragma once

#include <absl/status/statusor.h>

#include <chrono>
#include <condition_variable>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <thread>

#include "service/base/time.h"
#include "service/notify/bookmarks.h"
#include "service/notify/rarity_gate.h"
#include "service/notify/recipient.h"
#include "service/store/store.h"
#include "service/streams/registry.h"

namespace lockstep {

struct DeliveryCounts {
  uint64_t delivered = 0;
  uint64_t failed_attempts = 0;
  uint64_t lost = 0;
  // The age of the notification that is being tried.
  Seconds lag{};
};

// It notes only how far it has come in each stream, and reads the events from their
// history. So a target that stalls holds one notification and delays nobody. Thread-safe.
class Notifier final : public Listener {
 public:
  // It hears of the streams that are read from now on. Of `target` it uses the name, the prefixes,
  // the labels and the least rarity.
  static std::shared_ptr<Notifier> Start(Registry& registry, const Store& store,
                                         v1::NotifyTarget target,
                                         std::unique_ptr<Recipient> recipient,
                                         std::unique_ptr<Bookmarks> bookmarks,
                                         std::string page_url);
  // Call it before the registry and the store go.
  void Stop();

  const std::string& name() const { return target_.name(); }
  const v1::NotifyTarget& target() const { return target_; }
  DeliveryCounts counts() const;

  void OnEvents(Stream& stream, uint64_t first, uint64_t last) override;
  uint64_t PagesSentUpTo(const Stream& stream) override;
  void OnDeleted(Stream& stream) override;
  void OnAdopted(Stream& stream) override;
  void OnReleased(Stream& stream) override;
  void OnShutdown() override {}

 private:
  using Clock = std::chrono::steady_clock;

  struct Progress {
    std::shared_ptr<Stream> stream;
    // Until the bookmark has been read, the most that it can be.
    uint64_t done = 0;
    uint64_t last = 0;
    std::optional<uint64_t> bookmark;
    bool has_turn = false;
  };

  Notifier(Registry& registry, const Store& store, v1::NotifyTarget target,
           std::unique_ptr<Recipient> recipient, std::unique_ptr<Bookmarks> bookmarks,
           std::string page_url);

  // These need the lock.
  void GiveTurn(uint64_t id, Progress& progress);
  void NoteBookmark(uint64_t id, Progress& progress);

  // On its own thread:
  void Run();
  void TakeTurn(std::unique_lock<std::mutex>& lock);
  // Deals with the next event after `done` and up to `last`. Returns how far it has then come.
  uint64_t Deliver(const Stream& stream, uint64_t done, uint64_t last);
  // Sends those that the target forgets, or is owed.
  void RepeatUnresolved();
  // Tries until it is taken. False if the server stops or the stream leaves it first.
  bool Send(std::span<const v1::Notification> notifications);
  absl::Status Save();

  Registry& registry_;
  const Store& store_;
  const v1::NotifyTarget target_;
  const NameFilter streams_;
  const std::string page_url_;
  const std::unique_ptr<Recipient> recipient_;
  const std::unique_ptr<Bookmarks> bookmarks_;
  // Only its own thread uses this.
  RarityGate gate_{target_.least_rarity()};

  // Guards the members below, but for the thread.
  mutable std::mutex mutex_;
  std::condition_variable wake_;
  Bookmarks::Revisions unsaved_;
  bool save_now_ = false;
  std::map<uint64_t, Progress> progress_;  // by stream id
  std::deque<uint64_t> turns_;
  DeliveryCounts counts_;
  std::optional<Time> oldest_waiting_;
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace lockstep
