#include "service/streams/workers.h"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/strand.hpp>
#include <boost/asio/system_timer.hpp>
#include <boost/asio/thread_pool.hpp>
#include <chrono>
#include <csignal>
#include <thread>
#include <utility>

#include "service/base/time.h"

namespace lockstep {

namespace asio = boost::asio;

namespace {

constexpr int kLowNiceness = 10;

// The pool's executor, but that a thread from outside it runs what it dispatches.
struct CallerOrPool {
  asio::thread_pool::executor_type pool;

  bool operator==(const CallerOrPool&) const = default;
  asio::thread_pool& context() const { return pool.context(); }
  void on_work_started() const { pool.on_work_started(); }
  void on_work_finished() const { pool.on_work_finished(); }
  void dispatch(auto work, const auto& /*allocator*/) const { work(); }
  void post(auto work, const auto& allocator) const { pool.post(std::move(work), allocator); }
  void defer(auto work, const auto& allocator) const { pool.defer(std::move(work), allocator); }
};

}  // namespace

struct Workers::Pool {
  // With one thread, a busy stream would hold up every other.
  Pool(size_t count, Priority priority)
      : priority(priority),
        threads(count > 0 ? count : std::max(2U, std::thread::hardware_concurrency())) {}

  Priority priority;
  std::atomic<bool> holds_a_caller = false;
  // Apart, so that Join need not wait for them. Tasks that never ran may still own timers.
  asio::thread_pool timers{1};
  asio::thread_pool threads;
};

Workers::Workers(size_t threads, Priority priority)
    : pool_(std::make_unique<Pool>(threads, priority)) {}
Workers::~Workers() = default;

void Workers::Post(Task task) {
  asio::post(pool_->threads, [priority = pool_->priority, task = std::move(task)] {
    if (priority == kLow) setpriority(PRIO_PROCESS, gettid(), kLowNiceness);
    task();
  });
}

void Workers::Join() {
  pool_->timers.stop();
  pool_->timers.join();
  pool_->threads.join();
}

struct Strand::Queue {
  asio::strand<CallerOrPool> strand;
  std::atomic<bool>& holds_a_caller;
};

Strand::Strand(Workers& workers)
    : queue_(new Queue{asio::make_strand(CallerOrPool{workers.pool_->threads.get_executor()}),
                       workers.pool_->holds_a_caller}) {}
Strand::~Strand() = default;

void Strand::Post(Task task) { queue_->strand.post(std::move(task), std::allocator<void>()); }

void Strand::RunOrPost(Task task) {
  std::atomic<bool>& holds_a_caller = queue_->holds_a_caller;
  if (queue_->strand.running_in_this_thread() || holds_a_caller.exchange(true))
    return Post(std::move(task));
  queue_->strand.dispatch(std::move(task), std::allocator<void>());
  holds_a_caller = false;
}

struct Timer::Wait {
  asio::system_timer timer;
};

Timer::Timer(Workers& workers)
    : wait_(std::make_unique<Wait>(Wait{asio::system_timer(workers.pool_->timers)})) {}
Timer::~Timer() = default;

void Timer::Set(Time time, Task task) {
  wait_->timer.expires_at(time);
  wait_->timer.async_wait([task = std::move(task)](const boost::system::error_code& cancelled) {
    if (!cancelled) task();
  });
}

struct StopSignal::Handler {
  asio::io_context context;
  asio::signal_set signals{context, SIGTERM, SIGINT};
  asio::signal_set hangups{context, SIGHUP};
};

StopSignal::StopSignal() : handler_(std::make_unique<Handler>()) {
  handler_->signals.async_wait([this](const boost::system::error_code& /*error*/, int /*signal*/) {
    handler_->context.stop();
  });
}

StopSignal::~StopSignal() = default;

void StopSignal::Wait(const Task& on_hangup) {
  do {
    handler_->hangups.async_wait(
        [on_hangup](const boost::system::error_code& cancelled, int /*signal*/) {
          if (!cancelled) on_hangup();
        });
  } while (handler_->context.run_one() > 0 && !handler_->context.stopped());
}

bool StopSignal::WaitFor(std::chrono::milliseconds time) {
  handler_->context.run_for(time);
  return handler_->context.stopped();
}

}  // namespace lockstep
