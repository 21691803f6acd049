// Shares the work on a wide stream's row among the idle cores.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>

namespace lockstep {

// With fewer channels, a row is done before another core could join in.
inline constexpr size_t kParallelChannels = 4096;

// Where each task ran last time. It goes there again, since that core's cache has its data.
struct TaskPlaces;

void RunInParallel(size_t tasks, std::function_ref<void(size_t)> run,
                   std::shared_ptr<TaskPlaces>& places);

// Calls `run` with each number below `tasks`, and waits. No task may depend on another, so that the
// result is the same on any number of cores.
template <typename Run>
void ForEachTask(size_t channels, size_t tasks, Run run) {
  if (channels >= kParallelChannels) {
    thread_local std::shared_ptr<TaskPlaces> places;
    return RunInParallel(tasks, run, places);
  }
  for (size_t task = 0; task < tasks; ++task) run(task);
}

}  // namespace lockstep
