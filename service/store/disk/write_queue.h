// Writes that wait for the disk: in order within each stream, and with the streams taking turns.
#pragma once

#include <absl/status/status.h>

#include <cstddef>
#include <deque>
#include <functional>
#include <list>
#include <map>
#include <string>
#include <vector>

#include "service/store/store.h"

namespace lockstep {

class Database;

// Not thread-safe.
class WriteQueue {
 public:
  using Write = std::function<void(Database&, const std::string& stream)>;
  using Waiter = Store::Waiter;

  struct Step {
    Write write;
    size_t bytes = 0;
    bool of_snapshot = false;
  };

  // A step stays where it is until Finish, so it can be done while others are added.
  struct Turn {
    const std::string* stream;
    std::vector<const Step*> steps;
  };

  void Add(const std::string& stream, Step step);
  // It waits for the stream's steps so far, and for its earlier waiters. The stream must be busy.
  void AddWaiter(const std::string& stream, Waiter waiter);

  bool empty() const { return queues_.empty(); }
  size_t streams() const { return queues_.size(); }
  bool IsBusy(const std::string& stream) const { return queues_.contains(stream); }
  size_t snapshot_bytes() const { return snapshot_bytes_; }

  // The steps for the next commit.
  std::vector<Turn> Next() const;
  // Removes the steps of the last call to Next. Their streams stay busy until TakeReady, called
  // with the same turns, has nothing more to give.
  void Finish(const std::vector<Turn>& turns);
  std::vector<Waiter> TakeReady(const std::vector<Turn>& turns);
  std::vector<Waiter> TakeAll();

 private:
  struct StreamQueue {
    // Lists, since most queues hold one of each, and an empty deque already allocates.
    std::list<Step> steps;
    size_t finished = 0;
    // Each with the count of finished steps that it waits for.
    std::list<std::pair<size_t, Waiter>> waiters;
  };
  using StreamQueues = std::map<std::string, StreamQueue>;

  StreamQueues queues_;
  std::deque<StreamQueues::iterator> order_;
  size_t snapshot_bytes_ = 0;
};

}  // namespace lockstep
