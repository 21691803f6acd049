// Commits of any size on one subject, where only one writer can go on from any point.
#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "service/store/jetstream/topology.h"

namespace lockstep::jetstream {

// Each message names the one before it, and the brokers take it only if that is still the subject's
// last. So whoever adds a message shuts out every other writer, which then fails with ABORTED.
// A commit counts once its last part is there. Not thread-safe. It waits out the brokers' outages.
class Chain {
 public:
  // A base holds all that matters of the commits before it.
  enum Kind : uint8_t { kChange, kBase };

  Chain(Broker& broker, Location location) : broker_(&broker), location_(std::move(location)) {}

  // The sequence of its last message, or 0.
  uint64_t head() const { return head_; }
  // Whether the changes since the base have become slower to read than a new base is to write.
  bool wants_base() const;

  void SetHead(uint64_t head) { head_ = head; }
  // Moves the head to the subject's last message.
  absl::Status FindHead();
  // The same, and shuts out whoever wrote before.
  absl::Status Claim();
  // The commits from the last base to the head. Fails with DATA_LOSS if a message is gone.
  absl::StatusOr<std::vector<std::string>> Read();

  // For one who does not own the chain: finds the head and calls `read`, again if the owner has
  // meanwhile trimmed what was being read.
  template <typename Read>
  auto ReadLatest(Read read) -> decltype(read()) {
    if (absl::Status status = FindHead(); !status.ok()) return status;
    for (int tries = 0; tries < kMostReads; ++tries) {
      auto result = read();
      const uint64_t before = head_;
      if (!absl::IsDataLoss(result.status()) || (FindHead().ok() && head_ == before)) return result;
    }
    return absl::UnavailableError("a stream changes faster than it can be read");
  }

  absl::Status Append(std::string_view commit, Kind kind);
  // For a chain whose head is kept elsewhere. What other writers add is never reached from it.
  absl::Status AppendUnfenced(std::string_view commit, Kind kind);
  // Finds what a former owner left before the base.
  void FindObsolete();
  // Removes the messages that a base has replaced. It may run on any thread, at any later time.
  using Cleanup = std::function<void()>;
  // Null if there is nothing to remove.
  Cleanup TakeCleanup();
  absl::Status Remove();

 private:
  static constexpr int kMostReads = 100;

  absl::Status Write(std::string_view commit, Kind kind, bool fenced);
  struct Part;

  absl::StatusOr<Part> Fetch(uint64_t sequence);
  absl::StatusOr<uint64_t> PublishNext(const Publication& part);

  Broker* broker_;
  Location location_;
  uint64_t head_ = 0;
  uint64_t before_base_ = 0;  // as Read found it
  // Sequences, oldest first: from the base on, and before it.
  std::vector<uint64_t> live_;
  std::vector<uint64_t> obsolete_;
  size_t base_bytes_ = 0;
  size_t changes_ = 0;  // and claims, since the base
};

}  // namespace lockstep::jetstream
