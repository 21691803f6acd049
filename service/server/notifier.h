// Sends every page and resolution to one target, at least once and in each stream's order.
#pragma once

#include <absl/status/statusor.h>

#include <chrono>
#include <condition_variable>
#include <deque>
#include <filesystem>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <thread>

#include "service/server/api.h"
#include "service/server/notice.h"

namespace lockstep {

struct DeliveryCounts {
  uint64_t delivered = 0;
  uint64_t failed_attempts = 0;
  uint64_t lost = 0;
  // The age of the notification that is being tried.
  double lag_seconds = 0;
};

// It notes only how far it has come in each stream, in a file, and reads the events from their
// history. So a target that stalls holds one notification and delays nobody. Thread-safe.
class Notifier final : public Listener {
 public:
  // A target that is new hears of no event before `since`, in nanoseconds since 1970.
  static absl::StatusOr<std::shared_ptr<Notifier>> Start(Api& api, v1::NotifyTarget target,
                                                         std::string page_url, int64_t since);
  // Call it before the Api goes.
  void Stop();

  const std::string& name() const { return target_.name(); }
  DeliveryCounts counts() const;

  void OnEvents(Stream& stream, uint64_t first, uint64_t last) override;
  void OnDeleted(Stream& stream) override;
  void OnShutdown() override {}

 private:
  using Clock = std::chrono::steady_clock;

  struct Progress {
    std::shared_ptr<Stream> stream;
    uint64_t done = 0;
    uint64_t last = 0;
  };

  Notifier(Api& api, v1::NotifyTarget target, Endpoint endpoint, std::string page_url);

  // On its own thread:
  void Run();
  void TakeTurn(std::unique_lock<std::mutex>& lock);
  // Returns the revision that it has dealt with.
  uint64_t Deliver(const Stream& stream, uint64_t revision);
  void RepeatUnresolved();
  // Tries until it is taken. False if the server stops first.
  bool Send(std::span<const v1::Notification> notifications);
  absl::Status Save();

  Api& api_;
  const v1::NotifyTarget target_;
  const Caller reach_;
  const std::string page_url_;
  const std::filesystem::path path_;
  Endpoint endpoint_;
  bool is_saved_ = false;

  mutable std::mutex mutex_;
  std::condition_variable wake_;
  v1::SavedDelivery saved_;
  std::map<uint64_t, Progress> progress_;  // by stream id
  std::deque<uint64_t> turns_;
  DeliveryCounts counts_;
  std::optional<int64_t> oldest_waiting_;
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace lockstep
