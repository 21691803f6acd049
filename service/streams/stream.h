// A live stream: its state, with the strand that orders all work on it, a clock, a journal and
// listeners.
#pragma once

#include <absl/status/statusor.h>

#include <atomic>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "service/base/time.h"
#include "service/streams/column_matcher.h"
#include "service/streams/journal.h"
#include "service/streams/limiter.h"
#include "service/streams/listeners.h"
#include "service/streams/stream_state.h"
#include "service/streams/workers.h"

namespace lockstep {

// What all streams share.
struct StreamContext {
  Workers& workers;
  Store& store;
  Limiter& limiter;
  // They hear about every stream.
  Listeners listeners;
};

// A change is made in memory first. Nobody hears of it until it is settled: on disk or, for rows of
// a stream without a log, merely made.
class Stream : public std::enable_shared_from_this<Stream> {
 public:
  // Its first task must be Begin or Recover.
  Stream(std::string name, StreamContext& context);

  // From any thread:

  const std::string& name() const { return name_; }
  // Runs the task on the strand, after those posted before.
  void Post(std::function<void(Stream&)> task);
  // The same for a short task, which may run on this thread before the call returns.
  void RunOrPost(std::function<void(Stream&)> task);
  absl::Status DeletedError() const;
  Quota& waiting_calls() { return waiting_calls_; }
  Quota& waiting_bytes() { return waiting_bytes_; }
  // Once there are events: the latest that a crash would not take back.
  uint64_t durable_revision() const;

  // Only on the strand:

  void Begin(std::unique_ptr<StreamState> state, const v1::LogEntry& creation);
  // A stream that cannot be recovered stays, so that its damage is seen.
  void Recover(const absl::StatusOr<StoredStream>& stored);
  // Fails if the stream is deleted, damaged, closed or released.
  absl::Status CheckUsable() const { return unusable_; }

  // Calls a method of the state with the request and the time, and journals the change.
  template <typename Request, typename Response>
  absl::StatusOr<Response> Change(absl::StatusOr<Response> (StreamState::*change)(const Request&,
                                                                                  Time),
                                  Request& request) {
    absl::StatusOr<Response> response;
    const absl::Status status = MakeChange([&](v1::LogEntry& entry) {
      response = ((*state_).*change)(request, FromNanos(entry.now()));
      MoveInto(entry, request);
      return response.status();
    });
    return status.ok() ? std::move(response) : status;
  }
  // Change, within the server's limits.
  absl::StatusOr<v1::Stream> Update(v1::UpdateStreamRequest& request);
  // Returns `ack` with the batch added, as it may be sent once the stream has settled.
  absl::StatusOr<v1::Ack> Push(v1::PushRequest request, const v1::Ack& ack);
  // Calls `done` when all changes so far are settled, or with `on_disk` are on disk. It may run on
  // the store's thread.
  void WhenSettled(Store::Waiter done, bool on_disk = false);

  void AddListener(const std::shared_ptr<Listener>& listener);
  // Tells the listeners. The store has been told already.
  void MarkDeleted();
  // Stores what is left, and takes no more changes.
  void Close();
  // The same for a stream that goes to another worker. It tells the listeners, and does not wait.
  void Release();

  // Only a usable stream is sure to have one.
  const StreamState& state() const { return *state_; }
  v1::StreamStatus Status() const;
  // The revision of the last event that listeners have heard of.
  uint64_t published() const { return published_; }
  // Since the server started.
  uint64_t refused_changes() const { return refused_changes_; }

 private:
  // Only these are replayed. What the others do is all in their events.
  static void MoveInto(v1::LogEntry& entry, v1::UpdateStreamRequest& request) {
    entry.mutable_update()->Swap(&request);
  }
  static void MoveInto(v1::LogEntry& entry, v1::AcceptNormalRequest& request) {
    entry.mutable_accept()->Swap(&request);
  }
  static void MoveInto(v1::LogEntry& /*entry*/, google::protobuf::Message& /*request*/) {}

  absl::Status MakeChange(const std::function<absl::Status(v1::LogEntry&)>& change);
  // Gives the stream the channels that a batch with `columns` needs, and then puts the batch in the
  // stream's terms. Returns why any were left out.
  absl::StatusOr<std::string> TakeColumns(v1::Batch& batch);
  bool IsInDoubt(uint64_t writer, uint64_t number) const;
  // Does what is due by the clock, and returns the time.
  Time Advance();
  // Sends new events on their way to the listeners, and sets the timer for what is due next.
  void FollowUp(Time now);
  void Publish(uint64_t revision, bool durable);
  void WakeUp();
  void Flush();
  std::vector<std::shared_ptr<Listener>> AllListeners() const;

  const std::string name_;
  StreamContext& context_;
  Strand strand_;
  Quota waiting_calls_;
  Quota waiting_bytes_;
  Timer timer_;
  std::optional<Time> wake_time_;
  std::unique_ptr<StreamState> state_;
  std::unique_ptr<Journal> journal_;
  ColumnMatcher columns_;
  std::vector<Store::Waiter> awaiting_snapshot_;
  absl::Status unusable_;
  Listeners listeners_;
  uint64_t announced_ = 0;  // the last revision that is published, or will be once settled
  uint64_t published_ = 0;
  uint64_t refused_changes_ = 0;
  std::atomic<uint64_t> published_durably_ = 0;
};

inline absl::Status ShutdownError() {
  return absl::UnavailableError("the server is shutting down");
}

// The call has had no effect, and the stream's next owner can take it.
inline absl::Status MovedError() {
  return absl::AbortedError("streams are moving between workers");
}

}  // namespace lockstep
