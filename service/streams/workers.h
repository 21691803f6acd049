// The threads that do the server's work, so that gRPC's own threads never wait.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>

#include "service/base/time.h"

namespace lockstep {

using Task = std::function<void()>;

class Workers {
 public:
  enum Priority : uint8_t { kUsual, kLow };

  // With 0, a thread per core.
  explicit Workers(size_t threads = 0, Priority priority = kUsual);
  ~Workers();

  void Post(Task task);
  // Stops the timers, waits for every queued task, and ends the threads.
  void Join();

 private:
  friend class Strand;
  friend class Timer;
  struct Pool;

  std::unique_ptr<Pool> pool_;
};

// Runs tasks one at a time, in order. It is thread-safe.
class Strand {
 public:
  explicit Strand(Workers& workers);
  ~Strand();

  // Queues the task and returns at once.
  void Post(Task task);
  // For a short task, where waking a worker would cost more. It runs on the calling thread if the
  // strand is idle, and is posted otherwise. Only one caller at a time is held up in this way.
  void RunOrPost(Task task);

 private:
  struct Queue;

  std::unique_ptr<Queue> queue_;
};

// Runs a task at a time on the wall clock. It is not thread-safe.
class Timer {
 public:
  explicit Timer(Workers& workers);
  ~Timer();

  // Replaces the task that is waiting. All timers share one thread, so the task should only post
  // another.
  void Set(Time time, Task task);

 private:
  struct Wait;

  std::unique_ptr<Wait> wait_;
};

// Catches SIGTERM and SIGINT, and SIGHUP, from the moment it is made.
class StopSignal {
 public:
  StopSignal();
  ~StopSignal();

  // Until then, calls `on_hangup` for each SIGHUP.
  void Wait(const Task& on_hangup);
  // Returns whether it has come.
  bool WaitFor(std::chrono::milliseconds time);

 private:
  struct Handler;

  std::unique_ptr<Handler> handler_;
};

}  // namespace lockstep
