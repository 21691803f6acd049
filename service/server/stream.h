// A live stream: its state, with the strand that orders all work on it, a clock and listeners.
#pragma once

#include <absl/status/statusor.h>
#include <absl/time/clock.h>

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "service/server/listeners.h"
#include "service/server/stream_state.h"
#include "service/server/workers.h"

namespace lockstep {

class Stream : public std::enable_shared_from_this<Stream> {
 public:
  // `server_listeners` hear about this stream as about every other.
  Stream(std::string name, Monitor monitor, v1::FeedSettings settings, Workers& workers,
         const Listeners& server_listeners);

  // From any thread:

  const std::string& name() const { return state_.name(); }
  const AlarmHistory& history() const { return state_.desk().history(); }
  // Runs the task on the strand, after those posted before.
  void Post(std::function<void(Stream&)> task);
  absl::Status DeletedError() const;

  // Only on the strand:

  // Calls a method of the state with the arguments and the time, and tells of the events.
  template <typename Result, typename... Parameters, typename... Arguments>
  Result Change(Result (StreamState::*change)(Parameters...), const Arguments&... arguments) {
    if (deleted_) return DeletedError();
    const int64_t now = absl::GetCurrentTimeNanos();
    state_.Advance(now);
    Result result = (state_.*change)(arguments..., now);
    if (!result.ok()) LogRefusal(result.status());
    Publish();
    return result;
  }
  // Does what is due by the clock, now and from now on.
  void CatchUp();
  void AddListener(const std::shared_ptr<Listener>& listener);
  void MarkDeleted();

  bool deleted() const { return deleted_; }
  const StreamState& state() const { return state_; }

 private:
  // Tells the listeners of new events, and sets the timer for what is due next.
  void Publish();
  void LogRefusal(const absl::Status& status) const;
  std::vector<std::shared_ptr<Listener>> AllListeners() const;

  StreamState state_;
  const Executor strand_;
  Timer timer_;
  std::optional<int64_t> wake_time_;
  const Listeners& server_listeners_;
  Listeners listeners_;
  uint64_t published_revision_ = 0;
  bool deleted_ = false;
};

}  // namespace lockstep
