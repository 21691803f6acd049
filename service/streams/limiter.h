// The server's limits, and how much of each is in use.
#pragma once

#include <absl/status/statusor.h>

#include <atomic>
#include <cstdint>
#include <memory>
#include <string>

#include "lockstep/v1/server.pb.h"

namespace lockstep {

// Requests up to this size count against no quota of bytes.
inline constexpr size_t kSmallRequestBytes = 4096;

// Gives back what was taken when its last copy goes.
using Permit = std::shared_ptr<void>;

// Thread-safe.
class Quota {
 public:
  // `refusal` is the message for going past the limit.
  Quota(uint64_t limit, std::string refusal) : limit_(limit), refusal_(std::move(refusal)) {}

  absl::StatusOr<Permit> Take(uint64_t amount = 1);
  // For those who wait rather than fail.
  void Overdraw(uint64_t amount) { *used_ += amount; }
  void Give(uint64_t amount) { *used_ -= amount; }
  uint64_t used() const { return *used_; }
  bool exhausted() const { return *used_ >= limit_; }

 private:
  uint64_t limit_;
  std::string refusal_;
  std::shared_ptr<std::atomic<uint64_t>> used_ = std::make_shared<std::atomic<uint64_t>>();
};

uint64_t ResidentBytes();

// About how much memory a stream takes.
size_t StreamBytes(const v1::StreamConfig& config);

// Fills in the defaults. An error names the flag.
absl::StatusOr<v1::Limits> CompleteLimits(const v1::Limits& given);

// Thread-safe. Every refusal is RESOURCE_EXHAUSTED, and names the limit and its flag.
class Limiter {
 public:
  // The limits must be complete.
  explicit Limiter(v1::Limits limits);

  const v1::Limits& limits() const { return limits_; }
  size_t max_request_bytes() const { return limits_.max_request_mib() << 20; }

  absl::Status CheckStreams(size_t count) const;
  // Its names, its channels, and the memory for them.
  absl::Status CheckStream(const std::string& name, const v1::StreamConfig& config) const;
  absl::Status CheckMemory(size_t more_bytes) const;
  // The memory for what a table or JSON of this size may become.
  absl::Status CheckMemoryToParse(size_t text_bytes) const;

  Quota& watchers() { return watchers_; }
  Quota& ingests() { return ingests_; }
  // Those of either kind that a worker of a cluster passes on.
  Quota& relays() { return relays_; }
  Quota& vector_calls() { return vector_calls_; }
  Quota& http_connections() { return http_connections_; }
  Quota& backups() { return backups_; }
  // Of the requests that have been read and not yet answered.
  Quota& request_bytes() { return request_bytes_; }
  // For what waits for one stream.
  Quota MakeCallQuota() const;
  Quota MakeByteQuota() const;

 private:
  const v1::Limits limits_;
  Quota watchers_;
  Quota ingests_;
  Quota relays_;
  Quota vector_calls_;
  Quota http_connections_;
  Quota backups_;
  Quota request_bytes_;
};

}  // namespace lockstep
