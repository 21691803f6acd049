// A connection to NATS brokers, and the JetStream requests that Lockstep makes over it.
#pragma once

#include <absl/status/statusor.h>

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "lockstep/v1/server.pb.h"
#include "service/base/time.h"

namespace lockstep::jetstream {

using Headers = std::map<std::string, std::string>;

struct BrokerMessage {
  uint64_t sequence = 0;
  // When the brokers took it.
  Time time;
  std::string subject;
  std::string data;
  // What Publish was given.
  std::string note;
};

// A JetStream stream: an ordered, replicated store for the messages of some subjects. Variables
// that name one say `js_stream`, since a plain `stream` is Lockstep's.
struct StreamSpec {
  // A key-value bucket keeps only each subject's last message. In a public JetStream stream, no
  // message can replace others.
  enum Kind : uint8_t { kPrivate, kBucket, kPublic };

  std::string name;
  std::vector<std::string> subjects;
  Kind kind = kPrivate;
  int64_t max_bytes = -1;
  // With this, old messages go, and make room for new ones. Without it, a full JetStream stream
  // refuses them.
  std::chrono::hours max_age{0};
};

struct Publication {
  std::string subject;
  std::string_view data;
  std::string note;
  // A second message with this id, soon after the first, is dropped.
  std::string id;
  Headers headers;
  // Whether storing it removes the subject's earlier messages.
  bool replaces = false;
};

// Thread-safe. Each request blocks for a moment at most, and fails with UNAVAILABLE if it is worth
// another try. It may then have been carried out all the same.
class Broker {
 public:
  using Clock = std::chrono::steady_clock;

  // Checks what it can of the settings, and makes no connection.
  static absl::Status Check(const v1::ClusterSettings& settings);
  // From then on it reconnects by itself.
  static absl::StatusOr<std::unique_ptr<Broker>> Connect(const v1::ClusterSettings& settings);
  ~Broker();

  bool is_connected() const;
  // The most that a publication's data may be.
  size_t max_data_bytes() const;
  // This machine's address, as the brokers see it.
  absl::StatusOr<std::string> LocalHost() const;

  // By name, of the brokers that answer within a moment.
  std::map<std::string, std::string> Versions();
  struct AccountLimits {
    int64_t store_bytes = 0;  // for all copies, or 0 for no limit
    bool needs_max_bytes = false;
  };
  absl::StatusOr<AccountLimits> Limits();

  // Creates the JetStream stream, or raises its replicas to so many. Fails with RESOURCE_EXHAUSTED
  // if there are too few brokers, with UNIMPLEMENTED if there is only ever one, with OUT_OF_RANGE
  // if its `max_bytes` is too much, and with FAILED_PRECONDITION if the account does not allow it.
  absl::Status Declare(const StreamSpec& spec, int replicas);
  struct StreamInfo {
    uint64_t id;  // tells it from an earlier JetStream stream of its name
    int replicas;
    uint64_t last_message;  // its sequence, or 0 if there is none
    int64_t max_bytes;
  };
  absl::StatusOr<StreamInfo> InfoOf(const std::string& js_stream);

  // Returns the message's sequence in its JetStream stream.
  absl::StatusOr<uint64_t> Publish(const Publication& publication);
  // The same, but fails with ABORTED unless the subject's last message is `last`, or none for 0.
  absl::StatusOr<uint64_t> PublishAfter(uint64_t last, const Publication& publication);
  // The JetStream stream's leader answers these. They fail with NOT_FOUND.
  absl::StatusOr<BrokerMessage> Get(const std::string& js_stream, uint64_t sequence);
  absl::StatusOr<BrokerMessage> Last(const std::string& js_stream, const std::string& subject);
  // There is no purge here. Version 2.9.10 replays any purge as one of the whole JetStream stream
  // when it restarts. One that is gone already is no error.
  absl::Status Remove(const std::string& js_stream, uint64_t sequence);

  // Gives the next message, or nothing if none comes in so long. Not thread-safe.
  using Reader =
      std::function<absl::StatusOr<std::optional<BrokerMessage>>(std::chrono::milliseconds)>;
  // Follows a JetStream stream from a sequence. A reader whose broker has died may simply fall
  // silent.
  absl::StatusOr<Reader> Follow(const std::string& js_stream, uint64_t first);

  // Repeats a request while it is UNAVAILABLE, up to the deadline and the time to give up.
  template <typename Request>
  auto Retry(Request request, Clock::time_point deadline = Clock::time_point::max()) {
    for (;; std::this_thread::sleep_for(kRetryPause)) {
      auto result = request();
      const Clock::time_point now = Clock::now();
      if (!absl::IsUnavailable(StatusOf(result)) || now >= std::min(deadline, give_up_.load()))
        return result;
    }
  }
  void GiveUpAt(Clock::time_point time) { give_up_ = time; }
  bool has_given_up() const { return Clock::now() >= give_up_.load(); }

 private:
  static constexpr std::chrono::milliseconds kRetryPause{100};
  struct Connection;

  static absl::Status StatusOf(const absl::Status& status) { return status; }
  template <typename Value>
  static absl::Status StatusOf(const absl::StatusOr<Value>& result) {
    return result.status();
  }

  explicit Broker(std::unique_ptr<Connection> connection);

  std::unique_ptr<Connection> connection_;
  std::atomic<Clock::time_point> give_up_ = Clock::time_point::max();
};

// Never 0.
uint64_t RandomId();

}  // namespace lockstep::jetstream
