// The threads that do the server's work, so that gRPC's own threads never wait.
#pragma once

#include <functional>
#include <memory>

namespace lockstep {

using Task = std::function<void()>;
// Queues a task and returns at once. It is thread-safe.
using Executor = std::function<void(Task)>;

class Workers {
 public:
  // Starts a thread per core.
  Workers();
  ~Workers();

  void Post(Task task);
  // An executor whose tasks run one at a time, in order.
  Executor MakeStrand();
  // Waits for every queued task, and ends the threads.
  void Join();

 private:
  struct Pool;

  std::unique_ptr<Pool> pool_;
};

// Catches SIGTERM and SIGINT from the moment it is made.
class StopSignal {
 public:
  StopSignal();
  ~StopSignal();

  void Wait();

 private:
  struct Handler;

  std::unique_ptr<Handler> handler_;
};

}  // namespace lockstep
