// A live stream: its Monitor, its alarm history, and the strand that orders all work on it.
#pragma once

#include <absl/status/statusor.h>

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "lockstep/v1/service.pb.h"
#include "service/monitor/monitor.h"
#include "service/server/listeners.h"
#include "service/server/workers.h"
#include "service/store/alarm_history.h"

namespace lockstep {

class Stream : public std::enable_shared_from_this<Stream> {
 public:
  // `server_listeners` hear about this stream as about every other.
  Stream(std::string name, Monitor monitor, Executor strand, const Listeners& server_listeners);

  // From any thread:

  const std::string& name() const { return name_; }
  const AlarmHistory& history() const { return history_; }
  // Runs the task on the strand, after those posted before.
  void Post(std::function<void(Stream&)> task);
  absl::Status DeletedError() const;

  // Only on the strand:

  // Applies the batch whole, or changes nothing. Returns `ack` with the batch added.
  absl::StatusOr<v1::Ack> Push(const v1::Batch& batch, v1::Ack ack = {});
  // Hands an entry to the Monitor, and its events to the history and the listeners.
  void Apply(const Entry& entry);
  void AddListener(const std::shared_ptr<Listener>& listener);
  void MarkDeleted();

  bool deleted() const { return deleted_; }
  const Monitor& monitor() const { return monitor_; }
  v1::Stream Describe() const;
  v1::StreamStatus Status() const;

 private:
  std::vector<std::shared_ptr<Listener>> AllListeners() const;

  const std::string name_;
  const Executor strand_;
  const Listeners& server_listeners_;
  Listeners listeners_;
  Monitor monitor_;
  AlarmHistory history_;
  bool deleted_ = false;
};

}  // namespace lockstep
