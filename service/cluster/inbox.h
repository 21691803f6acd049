// Takes what producers publish to NATS subjects, and gives it to the streams.
#pragma once

#include <atomic>
#include <functional>
#include <thread>
#include <vector>

#include "service/server/api.h"
#include "service/store/jetstream/broker.h"

namespace lockstep {

// JetStream keeps each message until it has been applied or set aside. One worker at a time reads
// them, and the next begins again at the oldest, which streams recognise. A durable consumer would
// not do: after a failure it delivers new messages ahead of unacknowledged ones.
class Inbox {
 public:
  // It reads only while `is_my_turn`.
  Inbox(Api& api, jetstream::Broker& broker, std::function<bool()> is_my_turn);
  ~Inbox();

  // By this worker, since it started.
  uint64_t taken() const { return taken_; }
  uint64_t rejected() const { return rejected_; }

 private:
  bool IsOn() const { return !stopping_ && is_my_turn_(); }
  void Run();
  absl::StatusOr<jetstream::Broker::Reader> Open();
  // Returns when the reader fails or the turn is over.
  void Follow(const jetstream::Broker::Reader& reader);
  // False if the turn ended first.
  bool ApplyAll(const std::vector<jetstream::BrokerMessage>& messages);
  bool ApplyOrReject(const jetstream::BrokerMessage& message);
  bool RemoveAll(const std::vector<jetstream::BrokerMessage>& messages);
  // Side by side. Returns whether the work succeeded for all.
  template <typename Items, typename Work>
  bool ForAll(const Items& items, Work work);

  Api& api_;
  jetstream::Broker& broker_;
  const std::function<bool()> is_my_turn_;
  std::atomic<bool> stopping_ = false;
  std::atomic<uint64_t> taken_ = 0;
  std::atomic<uint64_t> rejected_ = 0;
  uint64_t writer_ = 0;  // the id of the JetStream stream, whose sequences number the messages
  uint64_t next_ = 1;    // all before it are applied or set aside
  Workers workers_;
  std::thread thread_;
};

}  // namespace lockstep
